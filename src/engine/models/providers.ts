interface BuiltInProvider {
  name: string;
  /** The model of a new thread. */
  best: string;
  /** The model for side calls, where the provider has a cheaper one that is fit for them. */
  cheap?: string;
  /** The environment variable that holds its key. */
  variable?: string;
  /** `brigade login` signs in to it in a browser, not with a key. */
  browser?: true;
  /** People set its variables for other work, so they are no sign of a wish to code with it. */
  ambient?: true;
}

function keyed(name: string, variable: string, best: string, cheap?: string): BuiltInProvider {
  return { name, variable, best, cheap };
}

/** What Pi's catalogue does not say about its providers, in the order of preference for the default model. */
export const BUILT_IN: ReadonlyMap<string, BuiltInProvider> = new Map(
  Object.entries<BuiltInProvider>({
    anthropic: keyed("Anthropic", "ANTHROPIC_API_KEY", "claude-opus-4-7", "claude-haiku-4-5"),
    "openai-codex": { name: "ChatGPT", best: "gpt-5.5", cheap: "gpt-5.4-mini", browser: true },
    openai: keyed("OpenAI", "OPENAI_API_KEY", "gpt-5.5", "gpt-5.4-mini"),
    "github-copilot": { ...keyed("GitHub Copilot", "COPILOT_GITHUB_TOKEN", "gpt-5.4", "gpt-5-mini"), browser: true },
    google: keyed("Google Gemini", "GEMINI_API_KEY", "gemini-3.1-pro-preview", "gemini-3-flash-preview"),
    openrouter: keyed("OpenRouter", "OPENROUTER_API_KEY", "anthropic/claude-opus-4.7", "anthropic/claude-haiku-4.5"),
    "vercel-ai-gateway": keyed(
      "Vercel AI Gateway",
      "AI_GATEWAY_API_KEY",
      "anthropic/claude-opus-4.7",
      "anthropic/claude-haiku-4.5",
    ),
    opencode: keyed("OpenCode Zen", "OPENCODE_API_KEY", "claude-opus-4-7", "claude-haiku-4-5"),
    "opencode-go": keyed("OpenCode Go", "OPENCODE_API_KEY", "kimi-k2.6", "deepseek-v4-flash"),
    "azure-openai-responses": keyed("Azure OpenAI", "AZURE_OPENAI_API_KEY", "gpt-5.4"),
    deepseek: keyed("DeepSeek", "DEEPSEEK_API_KEY", "deepseek-v4-pro", "deepseek-v4-flash"),
    xai: keyed("xAI", "XAI_API_KEY", "grok-4.3", "grok-4-1-fast"),
    moonshotai: keyed("Moonshot AI", "MOONSHOT_API_KEY", "kimi-k2.6"),
    "moonshotai-cn": keyed("Moonshot AI (China)", "MOONSHOT_API_KEY", "kimi-k2.6"),
    "kimi-coding": keyed("Kimi For Coding", "KIMI_API_KEY", "kimi-for-coding"),
    zai: keyed("Z.ai", "ZAI_API_KEY", "glm-5.1", "glm-4.5-air"),
    minimax: keyed("MiniMax", "MINIMAX_API_KEY", "MiniMax-M2.7"),
    "minimax-cn": keyed("MiniMax (China)", "MINIMAX_CN_API_KEY", "MiniMax-M2.7"),
    mistral: keyed("Mistral", "MISTRAL_API_KEY", "devstral-medium-latest", "mistral-small-latest"),
    fireworks: keyed(
      "Fireworks",
      "FIREWORKS_API_KEY",
      "accounts/fireworks/models/kimi-k2p6",
      "accounts/fireworks/models/gpt-oss-120b",
    ),
    cerebras: keyed("Cerebras", "CEREBRAS_API_KEY", "zai-glm-4.7", "gpt-oss-120b"),
    groq: keyed("Groq", "GROQ_API_KEY", "openai/gpt-oss-120b", "openai/gpt-oss-20b"),
    xiaomi: keyed("Xiaomi MiMo", "XIAOMI_API_KEY", "mimo-v2.5-pro", "mimo-v2-flash"),
    "xiaomi-token-plan-ams": keyed("Xiaomi plan (Amsterdam)", "XIAOMI_TOKEN_PLAN_AMS_API_KEY", "mimo-v2.5-pro"),
    "xiaomi-token-plan-cn": keyed("Xiaomi plan (China)", "XIAOMI_TOKEN_PLAN_CN_API_KEY", "mimo-v2.5-pro"),
    "xiaomi-token-plan-sgp": keyed("Xiaomi plan (Singapore)", "XIAOMI_TOKEN_PLAN_SGP_API_KEY", "mimo-v2.5-pro"),
    "google-vertex": {
      ...keyed("Google Vertex AI", "GOOGLE_CLOUD_API_KEY", "gemini-3.1-pro-preview", "gemini-3-flash-preview"),
      ambient: true,
    },
    "amazon-bedrock": {
      name: "Amazon Bedrock",
      best: "global.anthropic.claude-opus-4-7",
      cheap: "global.anthropic.claude-haiku-4-5-20251001-v1:0",
      ambient: true,
    },
    huggingface: { ...keyed("Hugging Face", "HF_TOKEN", "moonshotai/Kimi-K2.6"), ambient: true },
    "cloudflare-workers-ai": {
      ...keyed("Cloudflare Workers AI", "CLOUDFLARE_API_KEY", "@cf/moonshotai/kimi-k2.6"),
      ambient: true,
    },
    "cloudflare-ai-gateway": {
      ...keyed("Cloudflare AI Gateway", "CLOUDFLARE_API_KEY", "workers-ai/@cf/moonshotai/kimi-k2.6"),
      ambient: true,
    },
  }),
);

export function providerName(provider: string): string {
  return BUILT_IN.get(provider)?.name ?? provider;
}

/** A sentence that says how to give Brigade credentials for this provider. */
export function signInHint(provider: string): string {
  if (provider === "amazon-bedrock") return "Set AWS_PROFILE or AWS_BEARER_TOKEN_BEDROCK, and restart the editor.";
  const variable = BUILT_IN.get(provider)?.variable;
  return `Run \`brigade login ${provider}\`${variable ? `, or set ${variable}` : ""}.`;
}
