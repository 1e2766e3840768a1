/** One request to a provider, as it counts in usage. What the provider did not report, or has no known price, is absent. */
export interface ModelCall {
  purpose: "turn" | "sub-agent" | "compaction" | "side-question" | "memory" | "embeddings";
  /** The name of the sub-agent that made it. */
  subAgent?: string;
  model: string;
  startedAt: number;
  durationMs: number;
  tokens?: Tokens;
  costUsd?: number;
}

export interface Tokens {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
}

/** All that was sent, whether the provider's cache held it or not. */
export function tokensIn(tokens: Tokens | undefined): number | undefined {
  return tokens && tokens.input + tokens.cacheRead + tokens.cacheWrite;
}
