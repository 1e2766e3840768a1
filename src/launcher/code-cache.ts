import { mkdirSync, readdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import type { Script } from "node:vm";

/** A hash of all the chunks, set by the build. V8 checks only a source's length, so the key must cover its text. */
declare const BUILD_ID: string;

const SAVE_DELAY_MS = 5000;
const OTHER_BUILD_LIFETIME_MS = 7 * 24 * 60 * 60 * 1000;

/** Compiled code from earlier starts. Any failure here costs time and nothing else. */
export class CodeCache {
  readonly #folder: string;
  readonly #unsaved = new Map<string, Script>();
  #timer: NodeJS.Timeout | undefined;

  constructor(root: string) {
    this.#folder = join(root, `${BUILD_ID}-${process.version}-${process.arch}`);
    process.once("exit", () => this.#save());
  }

  read(chunk: string): Buffer | undefined {
    try {
      return readFileSync(this.#entry(chunk));
    } catch {
      return undefined;
    }
  }

  /** V8 compiles a function on its first call, so a cache made later holds more. Editors may kill us before any exit. */
  saveAfterUse(chunk: string, script: Script): void {
    this.#unsaved.set(chunk, script);
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.#save(), SAVE_DELAY_MS).unref();
  }

  #entry(chunk: string): string {
    return join(this.#folder, `${basename(chunk)}.v8`);
  }

  #save(): void {
    if (this.#unsaved.size === 0) return;
    try {
      if (mkdirSync(this.#folder, { recursive: true, mode: 0o700 })) this.#dropOldBuilds();
      for (const [chunk, script] of this.#unsaved) {
        const draft = `${this.#entry(chunk)}.${process.pid}`;
        writeFileSync(draft, script.createCachedData(), { mode: 0o600 });
        renameSync(draft, this.#entry(chunk));
      }
    } catch {
      // A read-only home starts more slowly, and that is all.
    }
    this.#unsaved.clear();
  }

  #dropOldBuilds(): void {
    const root = dirname(this.#folder);
    for (const name of readdirSync(root)) {
      const folder = join(root, name);
      if (Date.now() - statSync(folder).mtimeMs > OTHER_BUILD_LIFETIME_MS)
        rmSync(folder, { recursive: true, force: true });
    }
  }
}
