import type { ApprovalRequest, Verdict } from "./approval.ts";
import type { Editor } from "./editor.ts";
import type { ThreadEvent, TurnState } from "./events.ts";
import type { Question } from "./question.ts";

/** One client's attachment to one thread. */
export interface Client {
  editor?: Editor;
  /** Never throws and never waits. */
  emit(event: ThreadEvent): void;
  /** Never throws and never waits. `own` says that this client sent the prompt, and so gets the response too. */
  turnChanged(turn: TurnState, own: boolean): void;
  /** Rejects when the client gave no answer: it failed or left, or the signal aborted. */
  approve(request: ApprovalRequest, signal: AbortSignal): Promise<Verdict>;
  /** Gives `undefined` when the user declines. Rejects as `approve` does, and when the client has no way to ask. */
  ask(question: Question, signal: AbortSignal): Promise<string | undefined>;
}
