import { type Conversation, extend, imageFromUrl, type Message, message, textOf } from "./request.ts";
import type { Piece, Reply } from "./steps.ts";
import { callsTools, deltas, usageOf, type Wire } from "./wire.ts";

interface Item {
  role: "system" | "developer" | "user" | "assistant" | "tool";
  content: string | { text?: string; image_url?: { url: string } }[] | null;
  reasoning_content?: string;
  tool_calls?: { id: string; function: { name: string; arguments: string } }[];
  tool_call_id: string;
}

interface Body {
  tools?: { function: { name: string } }[];
  messages: Item[];
}

export const openai: Wire = {
  name: "openai",
  path: /\/chat\/completions$/,
  read,
  stream,
  errorBody: ({ status, message }) => ({
    error: { message, type: status < 500 ? "invalid_request_error" : "server_error", param: null, code: null },
  }),
};

function read(json: unknown): Conversation {
  const body = json as Body;
  const system: string[] = [];
  const messages: Message[] = [];
  for (const item of body.messages) {
    const text = textOf(item.content);
    if (item.role === "system" || item.role === "developer") system.push(text);
    else if (item.role === "tool")
      extend(messages, message("tool", { toolResults: [{ id: item.tool_call_id, text }] }));
    else messages.push(readItem(item.role, item));
  }
  return { system: system.join("\n"), tools: (body.tools ?? []).map((tool) => tool.function.name), messages };
}

function readItem(
  role: Message["role"],
  { content, reasoning_content: thinking = "", tool_calls: calls = [] }: Item,
): Message {
  const parts = Array.isArray(content) ? content : [];
  return message(role, {
    text: textOf(content),
    thinking,
    images: parts.flatMap((part) => (part.image_url ? imageFromUrl(part.image_url.url) : [])),
    toolCalls: calls.map(({ id, function: tool }) => ({ id, name: tool.name, args: JSON.parse(tool.arguments) })),
  });
}

function* stream(reply: Reply, model: string): Iterable<Piece> {
  const event = (fields: object): string =>
    `data: ${JSON.stringify({ id: "chatcmpl-scripted", object: "chat.completion.chunk", model, ...fields })}\n\n`;
  const chunk = (delta: object, finish: string | null = null): string =>
    event({ choices: [{ index: 0, delta, finish_reason: finish }] });

  yield chunk({ role: "assistant", content: "" });
  let calls = 0;
  for (const part of reply.parts) {
    if (part.type === "text") yield* deltas(part.pieces, (content) => chunk({ content }));
    else if (part.type === "thinking") yield* deltas(part.pieces, (text) => chunk({ reasoning_content: text }));
    else if (part.type === "call") {
      const index = calls++;
      yield chunk({
        tool_calls: [{ index, id: part.id, type: "function", function: { name: part.name, arguments: "" } }],
      });
      yield* deltas(part.pieces, (json) => chunk({ tool_calls: [{ index, function: { arguments: json } }] }));
    } else yield part;
  }
  const natural = callsTools(reply) ? "tool_calls" : "stop";
  yield chunk({}, reply.stop === "refusal" ? "content_filter" : (reply.stop ?? natural));
  const usage = usageOf(reply);
  if (usage) {
    const prompt = usage.input + usage.cacheRead + usage.cacheWrite;
    yield event({
      choices: [],
      usage: {
        prompt_tokens: prompt,
        completion_tokens: usage.output,
        total_tokens: prompt + usage.output,
        prompt_tokens_details: { cached_tokens: usage.cacheRead },
      },
    });
  }
  yield "data: [DONE]\n\n";
}
