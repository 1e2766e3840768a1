import type { IncomingHttpHeaders } from "node:http";

export type WireName = "anthropic" | "openai" | "responses";

export interface ToolCall {
  id: string;
  name: string;
  args: unknown;
}

export interface ToolResult {
  id: string;
  text: string;
  /** Only the Anthropic format has a field for this. */
  isError?: boolean;
}

/** In every format, the results of one batch of calls are one message with the role `tool`. */
export interface Message {
  role: "user" | "assistant" | "tool";
  text: string;
  thinking: string;
  images: { mimeType: string; data: string }[];
  toolCalls: ToolCall[];
  toolResults: ToolResult[];
}

export interface Conversation {
  system: string;
  tools: string[];
  messages: Message[];
}

export interface ModelRequest extends Conversation {
  wire: WireName;
  path: string;
  headers: IncomingHttpHeaders;
  raw: string;
  body: Record<string, unknown>;
  model: string;
}

export function message(role: Message["role"], fields: Partial<Message>): Message {
  return { role, text: "", thinking: "", images: [], toolCalls: [], toolResults: [], ...fields };
}

/** Adds to the last message if that has the same role, for formats that spread one message over several items. */
export function extend(messages: Message[], next: Message): void {
  const last = messages.at(-1);
  if (last?.role !== next.role) {
    messages.push(next);
    return;
  }
  last.text = [last.text, next.text].filter(Boolean).join("\n");
  last.thinking += next.thinking;
  last.images.push(...next.images);
  last.toolCalls.push(...next.toolCalls);
  last.toolResults.push(...next.toolResults);
}

export function textOf(content: string | { text?: string }[] | null | undefined): string {
  if (typeof content === "string") return content;
  return (content ?? []).flatMap((part) => part.text ?? []).join("\n");
}

export function imageFromUrl(url: string): Message["images"][number] {
  const [, mimeType = "", data = ""] = /^data:([^;]+);base64,(.*)$/s.exec(url) ?? [];
  return { mimeType, data };
}
