import type { AgentContext, SessionNotification } from "@agentclientprotocol/sdk/unstable";

type Letter =
  { method: "session/update"; params: SessionNotification } | { method: `_brigade/${string}`; params: object };

/** Sends a connection's updates in order. Text that piles up behind a send goes out as one chunk. */
export class Outbox {
  readonly #client: AgentContext;
  #waiting: Letter[] = [];
  #sending: Promise<void> | undefined;

  constructor(client: AgentContext) {
    this.#client = client;
  }

  post(notification: SessionNotification): void {
    const last = this.#waiting.at(-1);
    const merged = last?.method === "session/update" && merge(last.params, notification);
    if (merged) last.params = merged;
    else this.#waiting.push({ method: "session/update", params: notification });
    this.#sending ??= this.#send();
  }

  postExtension(method: `_brigade/${string}`, params: object): void {
    this.#waiting.push({ method, params });
    this.#sending ??= this.#send();
  }

  /** Await this before a request or a response that must not overtake an update. */
  async flushed(): Promise<void> {
    await this.#sending;
  }

  async #send(): Promise<void> {
    while (this.#waiting.length > 0) {
      const batch = this.#waiting;
      this.#waiting = [];
      // A closed connection ends its threads' attachment by itself.
      await Promise.allSettled(batch.map(({ method, params }) => this.#client.notify(method, params)));
    }
    this.#sending = undefined;
  }
}

function merge(first: SessionNotification, second: SessionNotification): SessionNotification | undefined {
  const [a, b] = [first.update, second.update];
  if (a.sessionUpdate !== "agent_message_chunk" && a.sessionUpdate !== "agent_thought_chunk") return undefined;
  if (b.sessionUpdate !== a.sessionUpdate || first.sessionId !== second.sessionId || a._meta || b._meta)
    return undefined;
  if (a.content.type !== "text" || b.content.type !== "text") return undefined;
  return { ...first, update: { ...a, content: { type: "text", text: a.content.text + b.content.text } } };
}
