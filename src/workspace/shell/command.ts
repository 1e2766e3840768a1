import { EventEmitter } from "node:events";
import type { Readable } from "node:stream";
import { setImmediate as nextTurn } from "node:timers/promises";
import { plural } from "../../domain/text.ts";
import type { CommandExit } from "../../domain/tool-call.ts";
import type { Supervised } from "../processes/supervised.ts";
import type { UnreadOutput } from "./unread-output.ts";

/** After the shell exits, how long its children get to finish before they count as left running. */
const LINGER_MS = 150;
/** After a stop, how long to wait for a process that cannot be ended, such as one of another user. */
const STOP_LIMIT_MS = 4000;

/** One command, from its start until the last process that it started has gone. */
export class Command {
  readonly text: string;
  readonly output: UnreadOutput;
  /** The shell's own exit. What it started with `&` may outlive it. */
  exit: CommandExit | undefined;
  ended = false;
  confined = false;
  /** The limit in seconds, once it was hit. */
  timedOutAfter: number | undefined;
  readonly #process: Supervised;
  readonly #streams: readonly Readable[];
  readonly #events = new EventEmitter().setMaxListeners(0);
  #timeout: NodeJS.Timeout | undefined;
  #stopped = false;

  constructor(text: string, process: Supervised, streams: readonly Readable[], output: UnreadOutput) {
    this.text = text;
    this.output = output;
    this.#process = process;
    this.#streams = streams;
    const drained = streams.map((stream) => this.#read(stream));
    const exited = process.exited.then((exit) => {
      this.exit = exit;
      this.#events.emit("change");
    });
    void Promise.allSettled([exited, process.gone, ...drained]).then(() => this.#end());
  }

  get failed(): boolean {
    return this.timedOutAfter !== undefined || this.exit?.code !== 0;
  }

  /** Completes a sentence about a command that has exited or was stopped. */
  get ending(): string {
    if (this.timedOutAfter !== undefined)
      return `timed out after ${plural(this.timedOutAfter, "second")} and was stopped`;
    if (this.#stopped) return "was stopped";
    return this.exit?.signal ? `was killed by ${this.exit.signal}` : `exited with code ${this.exit?.code}`;
  }

  limitTo(seconds: number): void {
    this.#timeout = setTimeout(() => {
      this.timedOutAfter = seconds;
      this.stop();
    }, seconds * 1000);
  }

  stop(): void {
    if (this.ended || this.#stopped) return;
    this.#stopped = true;
    clearTimeout(this.#timeout);
    this.#process.kill();
    this.#timeout = setTimeout(() => this.#end(), STOP_LIMIT_MS);
  }

  /** Streams raw output until the shell has exited, and lifts the time limit. An abort stops the command and rejects. */
  async attend(onOutput: (chunk: string) => void, signal: AbortSignal): Promise<void> {
    const stop = (): void => {
      this.#events.off("output", onOutput);
      this.stop();
    };
    this.#events.on("output", onOutput);
    signal.addEventListener("abort", stop);
    try {
      await this.waitFor(() => this.exit !== undefined && !this.#stopped, signal);
      if (!this.#stopped) clearTimeout(this.#timeout);
      await this.waitFor(() => false, signal, LINGER_MS);
      // On a busy machine the timer can fire before output that is already in the pipe has been read.
      if (!this.ended) await nextTurn();
    } catch (error) {
      stop();
      throw error;
    } finally {
      this.#events.off("output", onOutput);
      signal.removeEventListener("abort", stop);
    }
  }

  /** Waits until the condition holds, the command has ended or the time is up. Rejects when the signal aborts. */
  waitFor(condition: () => boolean, signal: AbortSignal, limitMs?: number): Promise<void> {
    return new Promise((resolve, reject) => {
      const finish = (): void => {
        clearTimeout(timer);
        this.#events.off("change", check);
        signal.removeEventListener("abort", finish);
        if (signal.aborted) reject(signal.reason);
        else resolve();
      };
      const check = (): void => {
        if (this.ended || signal.aborted || condition()) finish();
      };
      const timer = limitMs === undefined ? undefined : setTimeout(finish, limitMs);
      this.#events.on("change", check);
      signal.addEventListener("abort", finish);
      check();
    });
  }

  #read(stream: Readable): Promise<void> {
    stream.setEncoding("utf8").on("data", (chunk: string) => {
      this.output.add(chunk);
      this.#events.emit("output", chunk);
      this.#events.emit("change");
    });
    return new Promise((resolve) => stream.on("error", () => resolve()).on("close", resolve));
  }

  #end(): void {
    this.ended = true;
    clearTimeout(this.#timeout);
    for (const stream of this.#streams) stream.destroy();
    this.#events.emit("change");
  }
}
