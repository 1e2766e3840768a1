import { cleanOutput, unfinishedEscape } from "../../domain/terminal-text.ts";
import { Excerpt } from "./excerpt.ts";
import type { OutputFolder } from "./output-folder.ts";

const MAX_OPEN_LINE = 65_536;

/** What a command has printed since the model last looked, cleaned and bounded. */
export class UnreadOutput {
  readonly #folder: OutputFolder;
  #excerpt: Excerpt;
  /** Stays raw until it ends, since a progress bar may yet redraw it. */
  #openLine = "";

  constructor(folder: OutputFolder) {
    this.#folder = folder;
    this.#excerpt = new Excerpt(folder);
  }

  add(chunk: string): void {
    const ended = chunk.lastIndexOf("\n") + 1;
    if (ended > 0) {
      this.#excerpt.add(cleanOutput(this.#openLine + chunk.slice(0, ended)));
      this.#openLine = "";
    }
    this.#openLine += chunk.slice(ended);
    if (this.#openLine.length <= MAX_OPEN_LINE) return;
    // Drop a progress bar's old states, keeping enough of them that the last visible one is among them.
    this.#openLine = this.#openLine.slice(this.#openLine.lastIndexOf("\r", this.#openLine.length - 4096) + 1);
    if (this.#openLine.length > MAX_OPEN_LINE) this.#closeLine();
  }

  includes(text: string): boolean {
    return this.#excerpt.includes(text) || cleanOutput(this.#openLine).includes(text);
  }

  take(): string {
    this.#closeLine();
    const text = this.#excerpt.toString();
    this.#excerpt = new Excerpt(this.#folder);
    return text;
  }

  #closeLine(): void {
    const rest = unfinishedEscape(this.#openLine);
    this.#excerpt.add(cleanOutput(this.#openLine.slice(0, this.#openLine.length - rest.length)));
    this.#openLine = rest;
  }
}
