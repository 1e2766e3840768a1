import type { Client } from "../domain/client.ts";
import type { StopReason } from "../domain/events.ts";
import { Failure } from "../domain/failure.ts";
import { escapeMarkdown } from "../domain/markdown.ts";
import { type PromptPart, typedText } from "../domain/prompt.ts";
import type { Kit } from "../session/kit.ts";
import type { Thread } from "../session/thread.ts";
import { BUILT_IN_COMMANDS, commandsOf } from "./catalogue.ts";
import type { Command, CommandResult, Invocation } from "./command.ts";

export interface Submission {
  parts: PromptPart[];
  from: Client;
  /** Aborts when the client takes this one request back. */
  withdrawn: AbortSignal;
}

/** Runs what the user sent: a command if it names one, and otherwise a turn. A path or an unknown name is a prompt. */
export function submit(thread: Thread, { parts, from, withdrawn }: Submission): Promise<StopReason> {
  const typed = typedText(parts);
  if (!typed.trim() && !parts.some((part) => part.type !== "text"))
    throw new Failure("bad-input", "The prompt is empty.");
  const [, name, args = ""] = (parts[0]?.type === "text" && /^\/([\w:.-]+)(?:\s+(.*))?$/s.exec(typed.trimEnd())) || [];

  const job = async (signal: AbortSignal): Promise<StopReason> => {
    thread.audience.emit({ type: "prompt", parts }, from);
    const kit = await thread.kit();
    const command = name ? (await commandsOf(kit)).find((known) => known.name === name) : undefined;
    if (!command) return kit.takeTurn({ parts }, signal);

    const result = await runCommand(command, { args, kit, signal });
    if (typeof result === "object") {
      const attached = parts.filter((part) => part.type !== "text");
      return kit.takeTurn({ parts, expanded: [...result.prompt, ...attached] }, signal);
    }
    if (result) thread.audience.emit({ type: "text", text: `${result}\n` });
    return "end_turn";
  };
  const immediate = thread.jobs.busy && BUILT_IN_COMMANDS.some((command) => command.name === name && command.immediate);
  return immediate ? thread.jobs.beside(job, withdrawn) : thread.jobs.inTurn(job, withdrawn);
}

async function runCommand(command: Command, invocation: Invocation): Promise<CommandResult> {
  try {
    return await command.run(invocation);
  } catch (error) {
    if (error instanceof Failure && error.kind === "bad-input") return escapeMarkdown(error.message);
    throw error;
  }
}

export async function announceCommands(kit: Kit): Promise<void> {
  const commands = (await commandsOf(kit)).map(({ name, description, hint }) => ({ name, description, hint }));
  kit.thread.emit({ type: "commands", commands });
}
