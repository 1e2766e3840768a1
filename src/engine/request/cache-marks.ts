interface AnthropicPayload {
  messages: { role: string; content: string | { cache_control?: unknown }[] }[];
}

/**
 * Pi marks the tools, the system prompt and the last message. Anthropic looks back only 20 blocks from a mark, so the
 * fourth goes where the previous request ended: that prefix is then found however many blocks were added since.
 */
export function markPreviousRequestEnd(payload: unknown): void {
  const { messages } = payload as AnthropicPayload;
  const lastBlock = (index: number): { cache_control?: unknown } | undefined => {
    const content = messages[index]?.content;
    return Array.isArray(content) ? content.at(-1) : undefined;
  };
  const mark = lastBlock(messages.length - 1)?.cache_control;
  const previousEnd = lastBlock(messages.findLastIndex(({ role }) => role === "assistant") - 1);
  if (mark && previousEnd) previousEnd.cache_control = mark;
}
