import { mkdir } from "node:fs/promises";
import { dirname } from "node:path";
import { Type } from "@sinclair/typebox";
import { type Home, PRIVATE_FILE, PRIVATE_FOLDER, withTilde } from "../config/home.ts";
import { parseJsonFile } from "../config/json-file.ts";
import { readUserText } from "../config/user-text.ts";
import { Queue } from "../domain/async.ts";
import { Failure, messageOf } from "../domain/failure.ts";

const VERSION = 1;

const Stored = Type.Object({ version: Type.Number(), allow: Type.Optional(Type.Array(Type.String())) });

/** The retries outlast `stale`, so the lock of a process that was killed is taken over. */
const LOCKING = {
  realpath: false,
  stale: 5000,
  retries: { retries: 100, minTimeout: 10, maxTimeout: 150, randomize: true },
  // The default throws from a timer, which would end the process. The write is atomic even without the lock.
  onCompromised: (): void => {},
};

/** The rules that "always" saved for one workspace. Read afresh each time, since other processes write them too. */
export class SavedRules {
  readonly #path: string;
  readonly #workspaceRoot: string;
  readonly #updates = new Queue();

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
    const text = readUserText(this.#path);
    if (!text?.trim()) return [];
    const { version, allow = [] } = parseJsonFile(this.#path, text, Stored).value;
    if (version === VERSION) return allow;
    throw new Failure(
      "bad-input",
      `${withTilde(this.#path)} has format ${version}, and this release reads format ${VERSION}. Update Brigade, or delete the file.`,
    );
  }

  #update(change: (saved: string[]) => string[]): Promise<boolean> {
    return this.#updates
      .run(() => this.#rewrite(change))
      .catch((error: unknown) => {
        if (error instanceof Failure) throw error;
        throw new Failure("failed", `${withTilde(this.#path)} could not be saved: ${messageOf(error)}.`, {
          cause: error,
        });
      });
  }

  async #rewrite(change: (saved: string[]) => string[]): Promise<boolean> {
    const [{ default: lockfile }, { default: writeAtomically }] = await Promise.all([
      import("proper-lockfile"),
      import("write-file-atomic"),
    ]);
    await mkdir(dirname(this.#path), PRIVATE_FOLDER);
    const release = await lockfile.lock(this.#path, LOCKING);
    try {
      const before = this.#read();
      const allow = change(before);
      const text = JSON.stringify({ version: VERSION, workspace: this.#workspaceRoot, allow }, null, 2);
      await writeAtomically(this.#path, `${text}\n`, PRIVATE_FILE);
      return allow.length !== before.length;
    } finally {
      await release();
    }
  }
}
