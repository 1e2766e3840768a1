import { describeSituation } from "../../prompt/situation.ts";
import type { Files } from "../../workspace/files/files.ts";
import type { Shell } from "../../workspace/shell/shell.ts";
import type { Feature, TurnStart } from "../feature.ts";
import type { Thread } from "../thread.ts";

/** Keeps the model up to date on where it works: each fact once, and again when it changes. */
export class Situation implements Feature {
  readonly #thread: Thread;
  readonly #files: Files;
  readonly #shell: Shell;
  #told: Record<string, string> = {};

  constructor(thread: Thread, files: Files, shell: Shell) {
    this.#thread = thread;
    this.#files = files;
    this.#shell = shell;
  }

  beforeTurn({ signal }: TurnStart): Promise<string[]> {
    return this.#files.changedSinceSeen(signal);
  }

  news(): string[] {
    const facts = describeSituation(this.#thread.workspace, this.#shell.name, this.#thread.choices.mode);
    const changed = Object.entries(facts).filter(([name, fact]) => this.#told[name] !== fact);
    this.#told = facts;
    return [...changed.map(([name, fact]) => `${name}: ${fact}`), ...this.#shell.takeNews()];
  }

  historyReplaced(): void {
    this.#told = {};
  }
}
