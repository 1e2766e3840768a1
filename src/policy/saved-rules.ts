import { Type } from "@sinclair/typebox";
import { type Home, withTilde } from "../config/home.ts";
import { parseJsonFile } from "../config/json-file.ts";
import { changeFile } from "../config/locked-file.ts";
import { readUserText } from "../config/user-text.ts";
import { Failure } from "../domain/failure.ts";

const VERSION = 1;

const Stored = Type.Object({ version: Type.Number(), allow: Type.Optional(Type.Array(Type.String())) });

/** The rules that "always" saved for one workspace. Read afresh each time, since other processes write them too. */
export class SavedRules {
  readonly #path: string;
  readonly #workspaceRoot: string;

  constructor(home: Home, workspaceRoot: string) {
    this.#path = `${home.forWorkspace("approvals", workspaceRoot)}.json`;
    this.#workspaceRoot = workspaceRoot;
  }

  /** A damaged file allows nothing. Saving to it says what is wrong. */
  list(): string[] {
    try {
      return this.#read();
    } catch {
      return [];
    }
  }

  async add(rules: readonly string[]): Promise<void> {
    await this.#update((saved) => [...new Set([...saved, ...rules])]);
  }

  /** Gives false when there was no such rule. */
  async remove(rule: string): Promise<boolean> {
    return this.#read().includes(rule) && this.#update((saved) => saved.filter((other) => other !== rule));
  }

  #read(): string[] {
    return this.#parse(readUserText(this.#path) ?? "");
  }

  #parse(text: string): string[] {
    if (!text.trim()) return [];
    const { version, allow = [] } = parseJsonFile(this.#path, text, Stored).value;
    if (version === VERSION) return allow;
    throw new Failure(
      "bad-input",
      `${withTilde(this.#path)} has format ${version}, and this release reads format ${VERSION}. Update Brigade, or delete the file.`,
    );
  }

  async #update(change: (saved: string[]) => string[]): Promise<boolean> {
    let changed = false;
    await changeFile(this.#path, async (text) => {
      const before = this.#parse(text);
      const allow = change(before);
      changed = allow.length !== before.length;
      if (!changed) return text;
      return `${JSON.stringify({ version: VERSION, workspace: this.#workspaceRoot, allow }, null, 2)}\n`;
    });
    return changed;
  }
}
