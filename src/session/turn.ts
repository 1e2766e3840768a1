import type { Message, UserMessage } from "@mariozechner/pi-ai";
import { log } from "../audit/log.ts";
import { untilAborted } from "../domain/async.ts";
import { notice, type StopReason } from "../domain/events.ts";
import { Failure, messageOf } from "../domain/failure.ts";
import { escapeMarkdown } from "../domain/markdown.ts";
import { type PromptPart, typedText } from "../domain/prompt.ts";
import { tagged } from "../domain/tags.ts";
import { clip, oneLine } from "../domain/text.ts";
import { type Conversation, runLoop } from "../engine/loop.ts";
import { clampThinking } from "../engine/models/catalogue.ts";
import type { ModelRequest } from "../engine/request/attempt.ts";
import { toContent, withoutPayloads } from "./attachments.ts";
import type { TurnEnd } from "./feature.ts";
import type { Kit } from "./kit.ts";
import { BRIGADE_FORMAT, notesIn, PI_FORMAT } from "./store/entries.ts";
import { text, userMessage } from "./store/history.ts";

const MAX_TITLE_CHARS = 80;

export interface TurnInput {
  /** What the user sent. */
  parts: PromptPart[];
  /** What the model gets in its place, when a command stands for a longer prompt. */
  expanded?: PromptPart[];
}

/** One prompt, from the user's message to the model's last word. */
export class Turn implements Conversation {
  readonly #kit: Kit;
  readonly #signal: AbortSignal;
  readonly #shown = new WeakMap<Message, PromptPart[]>();
  #answered = false;

  constructor(kit: Kit, signal: AbortSignal) {
    this.#kit = kit;
    this.#signal = signal;
  }

  async run(input: TurnInput): Promise<StopReason> {
    const { thread, models, runner } = this.#kit;
    await thread.refresh();
    await this.#begin(typedText(input.parts));
    const prompt = await this.#compose(input);
    thread.tellWarnings();
    let stopReason: TurnEnd["stopReason"] = "failed";
    try {
      const { model } = thread.choices;
      const options = {
        prompt,
        model,
        conversation: this,
        models,
        tools: runner,
        emit: thread.emit,
        signal: this.#signal,
      };
      stopReason = await runLoop({ ...options, purpose: "turn" });
      if (stopReason === "end_turn" && !this.#answered)
        thread.emit(notice("warning", "The model sent an empty answer."));
      return stopReason;
    } catch (error) {
      // Zed hides the message of a sign-in error behind its button.
      if (error instanceof Failure && error.kind === "sign-in")
        thread.emit(notice("error", escapeMarkdown(error.message)));
      throw error;
    } finally {
      await this.#finish({ typed: typedText(input.parts), stopReason });
      thread.tellWarnings();
    }
  }

  async request(): Promise<ModelRequest> {
    const { model, thinking } = this.#kit.thread.choices;
    return { model, thinking: clampThinking(model, thinking), context: this.#kit.context() };
  }

  record(message: Message): void {
    this.#kit.thread.journal.append({ type: "message", message, shown: this.#shown.get(message) });
    if (message.role !== "assistant") return;
    this.#answered ||= message.content.some((block) => block.type !== "text" || block.text.trim() !== "");
    this.#kit.reportUsage();
  }

  async news(): Promise<UserMessage[]> {
    const notes = this.#takeNews();
    return notes.length > 0 ? [userMessage([contextBlock(notes)])] : [];
  }

  async #finish(end: TurnEnd): Promise<void> {
    for (const feature of this.#kit.features) {
      try {
        await feature.afterTurn?.(end);
      } catch (error) {
        log("error", "work after a turn failed", { error });
        this.#kit.thread.warnOnce(messageOf(error));
      }
    }
  }

  #takeNews(): string[] {
    return this.#kit.features.flatMap((feature) => feature.news?.() ?? []);
  }

  /** The first prompt makes the thread's file, gives it a title, and freezes the system prompt. */
  async #begin(typed: string): Promise<void> {
    const { thread } = this.#kit;
    const { journal, workspace } = thread;
    if (!journal.started) {
      const title = clip(oneLine(typed), MAX_TITLE_CHARS) || "Untitled thread";
      const [cwd = workspace.root, ...additionalDirectories] = workspace.folders;
      const timestamp = new Date().toISOString();
      journal.start({
        type: "session",
        version: PI_FORMAT,
        id: thread.id,
        timestamp,
        cwd,
        brigade: BRIGADE_FORMAT,
        title,
        additionalDirectories,
      });
      thread.emit({ type: "title", title });
    }
    thread.storeChoices();
    if (notesIn(journal.entries, "prefix").length === 0)
      journal.note("prefix", { text: await this.#kit.buildSystemPrompt() });
  }

  async #compose({ parts, expanded = parts }: TurnInput): Promise<UserMessage> {
    const signal = this.#signal;
    const start = { typed: typedText(parts), signal };
    const notes = await untilAborted(
      Promise.all(this.#kit.features.map((feature) => feature.beforeTurn?.(start) ?? [])),
      signal,
    );
    const content = await untilAborted(toContent(this.#kit, expanded, signal), signal);
    const allNotes = [...this.#takeNews(), ...notes.flat()];
    const message = userMessage(allNotes.length > 0 ? [contextBlock(allNotes), ...content] : content);
    this.#shown.set(message, withoutPayloads(parts));
    return message;
  }
}

function contextBlock(notes: string[]): ReturnType<typeof text> {
  return text(tagged("context", notes.join("\n")));
}
