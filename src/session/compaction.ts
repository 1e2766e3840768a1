import { randomUUID } from "node:crypto";
import type { CompactionStatus } from "../domain/events.ts";
import { messageOf } from "../domain/failure.ts";
import { escapeMarkdown } from "../domain/markdown.ts";
import { typedText } from "../domain/prompt.ts";
import { plural } from "../domain/text.ts";
import type { AnyModel } from "../engine/models/catalogue.ts";
import { summarise, withoutMiddle } from "../engine/summary.ts";
import { estimateMessageTokens } from "../engine/tokens.ts";
import type { Kit } from "./kit.ts";
import type { Entry } from "./store/entries.ts";
import { type HistoryItem, historyOf } from "./store/history.ts";

const MAX_KEPT_TOKENS = 20_000;
const PI_OUTPUT_CAP = 32_000;
const QUOTED_PROMPT_CHARS = 4_000;

export interface CompactionRequest {
  /** `requested` by the user, between turns; otherwise in a turn, whose last prompt must survive. */
  cause: "requested" | "filling" | "overflow";
  focus?: string;
  signal: AbortSignal;
}

/** The size at which to compact: early enough to leave room for a full answer. */
export function compactionThreshold({ contextWindow, maxTokens }: AnyModel): number {
  const roomForAnswer = contextWindow - Math.min(maxTokens, PI_OUTPUT_CAP);
  return Math.max(0.6 * contextWindow, Math.min(0.85 * contextWindow, roomForAnswer));
}

/** Replaces the older history with a summary, for the model only. On any failure the history stays as it was. */
export async function compact(
  kit: Kit,
  { cause, focus, signal }: CompactionRequest,
): Promise<"done" | "failed" | "nothing"> {
  const { journal, choices, emit } = kit.thread;
  const { items } = historyOf(journal.branch);
  const cut = cutPoint(items, choices.model, cause !== "requested");
  if (cut === 0) return "nothing";

  const id = randomUUID();
  const tell = (status: CompactionStatus, text: string): void => emit({ type: "compaction", id, status, text });
  const tokensBefore = kit.context().tokens;
  tell(
    "in_progress",
    cause === "requested"
      ? "Compacting the conversation…"
      : "The context window is nearly full. Compacting the conversation…",
  );
  try {
    const messages = items.slice(0, cut).map(({ message }) => message);
    const written = await summarise(
      kit.models,
      { model: choices.model, messages, focus },
      { purpose: "compaction", signal, emit },
    );
    const summary = cause === "requested" ? written : written + promptBeingCut(journal.branch, items.slice(0, cut));
    journal.append({ type: "compaction", summary, tokensBefore, firstKeptEntryId: items[cut]?.id ?? "" });
  } catch (error) {
    if (signal.aborted) tell("cancelled", "Compaction was cancelled. The history is unchanged.");
    else tell("failed", `Compaction failed, and the history is unchanged. ${escapeMarkdown(messageOf(error))}`);
    signal.throwIfAborted();
    return "failed";
  }
  kit.historyReplaced();
  tell(
    "completed",
    `Compacted the conversation from ${tokensBefore.toLocaleString("en-US")} to about ${plural(kit.context().tokens, "token")}.`,
  );
  return "done";
}

/** The first message to keep. A call stays with its result, and at least half of the history goes. */
function cutPoint(items: HistoryItem[], model: AnyModel, inTurn: boolean): number {
  const sizes = items.map(({ message }) => estimateMessageTokens(message));
  const total = sizes.reduce((sum, size) => sum + size, 0);
  const room = Math.min(MAX_KEPT_TOKENS, model.contextWindow / 5, total / 2);
  const unanswered = inTurn && items.at(-1)?.message.role === "user";
  let cut = unanswered ? items.length - 1 : items.length;
  for (let index = items.length - 1, kept = 0; index > 0; index--) {
    kept += sizes[index] ?? 0;
    if (kept > room) break;
    if (items[index]?.message.role !== "toolResult") cut = index;
  }
  return cut;
}

/** A long turn may outgrow its own prompt, which the model should have word for word. */
function promptBeingCut(branch: readonly Entry[], cutItems: HistoryItem[]): string {
  const prompt = branch.findLast((entry) => entry.type === "message" && entry.shown);
  if (prompt?.type !== "message" || !prompt.shown || !cutItems.some(({ id }) => id === prompt.id)) return "";
  return `\n\nThe request that you are working on:\n${withoutMiddle(typedText(prompt.shown), QUOTED_PROMPT_CHARS)}`;
}
