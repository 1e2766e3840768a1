import type { ApprovalRequest, Verdict } from "./approval.ts";
import type { Editor } from "./editor.ts";
import type { ThreadEvent } from "./events.ts";

/** One client's attachment to one thread. */
export interface Client {
  editor?: Editor;
  /** Never throws and never waits. */
  emit(event: ThreadEvent): void;
  /** Rejects when the client gave no answer: it failed or left, or the signal aborted. */
  approve(request: ApprovalRequest, signal: AbortSignal): Promise<Verdict>;
}
