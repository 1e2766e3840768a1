import type { ApprovalRequest, Verdict } from "../domain/approval.ts";
import type { Client } from "../domain/client.ts";
import type { Editor } from "../domain/editor.ts";
import type { ThreadEvent } from "../domain/events.ts";

/** The clients attached to a thread. */
export class Audience {
  readonly #clients = new Set<Client>();

  get editor(): Editor | undefined {
    return [...this.#clients].find((client) => client.editor)?.editor;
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

  /** The first answer counts, and withdraws the question from the others. No answer is a no. */
  async approve(request: ApprovalRequest, signal: AbortSignal): Promise<Verdict> {
    const answered = new AbortController();
    const open = AbortSignal.any([signal, answered.signal]);
    try {
      return await Promise.any([...this.#clients].map((client) => client.approve(request, open)));
    } catch {
      return "reject";
    } finally {
      answered.abort();
    }
  }
}
