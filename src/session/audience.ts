import type { ApprovalRequest, Verdict } from "../domain/approval.ts";
import type { Client } from "../domain/client.ts";
import type { Editor } from "../domain/editor.ts";
import type { ThreadEvent } from "../domain/events.ts";
import type { Question } from "../domain/question.ts";

/** The clients attached to a thread. */
export class Audience {
  readonly #clients = new Set<Client>();

  get editor(): Editor | undefined {
    return [...this.#clients].find((client) => client.editor)?.editor;
  }

  get size(): number {
    return this.#clients.size;
  }

  attach(client: Client): void {
    this.#clients.add(client);
  }

  detach(client: Client): void {
    this.#clients.delete(client);
  }

  emit(event: ThreadEvent, except?: Client): void {
    for (const client of this.#clients) if (client !== except) client.emit(event);
  }

  /** No answer is a no. */
  approve(request: ApprovalRequest, signal: AbortSignal): Promise<Verdict> {
    return this.#firstAnswer((client, open) => client.approve(request, open), signal).catch(() => "reject");
  }

  /** Rejects when no client could put the question. */
  ask(question: Question, signal: AbortSignal): Promise<string | undefined> {
    return this.#firstAnswer((client, open) => client.ask(question, open), signal);
  }

  /** The first answer withdraws the question from the other clients. */
  async #firstAnswer<T>(put: (client: Client, open: AbortSignal) => Promise<T>, signal: AbortSignal): Promise<T> {
    const answered = new AbortController();
    const open = AbortSignal.any([signal, answered.signal]);
    try {
      return await Promise.any([...this.#clients].map((client) => put(client, open)));
    } finally {
      answered.abort();
    }
  }
}
