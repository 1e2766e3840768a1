import type { CommandSummary } from "../domain/events.ts";
import type { PromptPart } from "../domain/prompt.ts";
import type { Kit } from "../session/kit.ts";

export interface Invocation {
  /** The text after the command's name, trimmed. */
  args: string;
  kit: Kit;
  signal: AbortSignal;
}

/** Markdown for the user, a prompt for the model, or nothing when the command has already shown its result. */
export type CommandResult = string | { prompt: PromptPart[] } | undefined;

export interface Command extends CommandSummary {
  /** Runs at once, even during a turn. Others wait in the queue. */
  immediate?: boolean;
  /** A `Failure` of kind `bad-input` is shown as the answer. */
  run(invocation: Invocation): Promise<CommandResult> | CommandResult;
}
