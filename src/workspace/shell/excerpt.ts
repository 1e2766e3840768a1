import { appendFileSync } from "node:fs";
import { messageOf } from "../../domain/failure.ts";
import { head, plural, tail } from "../../domain/text.ts";
import type { OutputFolder } from "./output-folder.ts";

/** Failures and summaries come last, so the tail gets the larger share. */
const HEAD_LENGTH = 10_000;
const TAIL_LENGTH = 20_000;
const MAX_LOG_MB = 32;

/** Text of any length in bounded memory: its start, its end, and a file with as much as fits. */
export class Excerpt {
  readonly #folder: OutputFolder;
  #length = 0;
  /** Set once the text is too long. Until then `#tail` is all of it. */
  #head: string | undefined;
  #tail = "";
  #log: string | undefined;
  #room = MAX_LOG_MB * 1024 * 1024;
  #logError: string | undefined;

  constructor(folder: OutputFolder) {
    this.#folder = folder;
  }

  add(text: string): void {
    this.#length += text.length;
    this.#tail = text.length >= TAIL_LENGTH && this.#head !== undefined ? text : this.#tail + text;
    if (this.#length <= HEAD_LENGTH + TAIL_LENGTH) return;
    this.#save(this.#head === undefined ? this.#tail : text);
    this.#head ??= head(this.#tail, HEAD_LENGTH);
    if (this.#tail.length > 4 * TAIL_LENGTH) this.#tail = tail(this.#tail, TAIL_LENGTH);
  }

  includes(text: string): boolean {
    return this.#tail.includes(text) || (this.#head?.includes(text) ?? false);
  }

  toString(): string {
    if (this.#head === undefined) return this.#tail;
    // Cut at line ends, unless that would cost much.
    const start = this.#head.replace(/\n[^\n]{0,500}$/, "\n");
    const end = tail(this.#tail, TAIL_LENGTH).replace(/^[^\n]{0,500}\n/, "");
    const missing = plural(this.#length - start.length - end.length, "character");
    return `${start}\n[${missing} left out. ${this.#whereToFindMore()}]\n\n${end}`;
  }

  #whereToFindMore(): string {
    if (this.#logError !== undefined) return `The output could not be saved: ${this.#logError}.`;
    return `Use read or grep on ${this.#log}, which holds ${this.#room < 0 ? `the first ${MAX_LOG_MB} MB` : "all of it"}.`;
  }

  #save(text: string): void {
    if (this.#room < 0 || this.#logError !== undefined) return;
    try {
      this.#log ??= this.#folder.newLog();
      const bytes = Buffer.from(text);
      appendFileSync(this.#log, bytes.subarray(0, this.#room), { mode: 0o600 });
      this.#room -= bytes.length;
    } catch (error) {
      this.#logError = messageOf(error);
    }
  }
}
