import type { Conversation, WireName } from "./request.ts";
import type { HttpFailure, Piece, Reply, Usage } from "./steps.ts";

/** One provider format. `read` throws on a body that such a provider would refuse. */
export interface Wire {
  name: WireName;
  path: RegExp;
  read(body: unknown): Conversation;
  stream(reply: Reply, model: string): Iterable<Piece>;
  errorBody(failure: HttpFailure): unknown;
}

const DEFAULT_USAGE: Usage = { input: 100, output: 20 };

export function usageOf({ usage = DEFAULT_USAGE }: Reply): Required<Usage> | null {
  return usage && { cacheRead: 0, cacheWrite: 0, ...usage };
}

export function callsTools({ parts }: Reply): boolean {
  return parts.some((part) => part.type === "call");
}

export function namedEvent(type: string, fields: object = {}): string {
  return `event: ${type}\ndata: ${JSON.stringify({ type, ...fields })}\n\n`;
}

export function deltas(pieces: Piece[], encode: (text: string) => string): Piece[] {
  return pieces.map((piece) => (typeof piece === "string" ? encode(piece) : piece));
}
