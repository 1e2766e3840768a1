import type { EditAction } from "../../domain/action.ts";
import { Queue, untilAborted } from "../../domain/async.ts";
import type { Editor } from "../../domain/editor.ts";
import type { ToolOutcome } from "../../domain/tool-call.ts";
import { realPath } from "../real-path.ts";
import type { Workspace } from "../workspace.ts";
import { Awareness } from "./awareness.ts";
import { type Change, editing, overwriting } from "./change.ts";
import { assertWritable, doesNotExist, MOST_BYTES_LOADED, sizeOf, type Target } from "./disk.ts";
import { ChangedError } from "./disk-write.ts";
import { asShown, spliceBytes } from "./document.ts";
import { EditorLink } from "./editor-link.ts";
import type { Replacement } from "./edits.ts";
import { briefDiff } from "./report.ts";
import { save, unsavedError } from "./save.ts";
import { type Snapshot, type TextSnapshot, takeSnapshot } from "./snapshot.ts";
import { lineCount, replaceAll } from "./splice.ts";
import { type ViewOptions, view } from "./view.ts";

export interface ChangeOptions {
  signal: AbortSignal;
  /** Whether errors and results may quote the file. */
  quotable: boolean;
}

interface PlannedChange {
  action: EditAction;
  /** Checks everything again, writes, and says what happened. */
  run(): Promise<string>;
}

export interface PendingWrite {
  real: string;
  /** Absent for a new file. `unsaved` is the editor's text, in the file's conventions. */
  old: { onDisk: Buffer; unsaved: Buffer | undefined; mode: number } | undefined;
  bytes: Buffer;
}

/** For the whole process: threads and sub-agents each have their own `Files`. */
const locks = new Map<string, { queue: Queue; users: number }>();

async function locked<T>({ real }: Target, job: () => Promise<T>): Promise<T> {
  const lock = locks.get(real) ?? { queue: new Queue(), users: 0 };
  locks.set(real, lock);
  lock.users++;
  try {
    return await lock.queue.run(job);
  } finally {
    if (--lock.users === 0) locks.delete(real);
  }
}

/** The files as one model context sees them, between the editor's buffers and the disk. */
export class Files {
  /** Wraps each write, while the file is locked. It must call `write` once, and pass on its failure. */
  recorder: ((pending: PendingWrite, write: () => Promise<void>) => Promise<void>) | undefined;
  readonly awareness = new Awareness();
  readonly #workspace: Workspace;
  readonly #editor: EditorLink;

  constructor(workspace: Workspace, editor: () => Editor | undefined) {
    this.#workspace = workspace;
    this.#editor = new EditorLink(editor);
  }

  /** Fixes where a path from the model leads now. Reads nothing. */
  target(given: string): Target {
    if (given.trim() === "" || given.includes("\0")) throw new Error("path must name a file.");
    const path = this.#workspace.resolveToOpen(given);
    return { path, real: realPath(path), name: this.#workspace.display(path) };
  }

  async read(target: Target, options: ViewOptions): Promise<ToolOutcome> {
    const file = await this.#look(target, options.signal);
    const outcome = await view(target, file, options);
    if (file.kind !== "text") return outcome;
    const { offset = 1, limit = Infinity } = options;
    const whole = offset === 1 && limit >= lineCount(file.text);
    // A look at a few lines does not show what has changed in the others.
    if (whole || !this.awareness.isOutdated(target, file.text)) this.awareness.saw(target, file.text);
    return outcome;
  }

  /** Throws when an edit cannot apply. Changes nothing until `run`. */
  async planEdit(target: Target, edits: readonly Replacement[], options: ChangeOptions): Promise<PlannedChange> {
    const file = await changeable(target, await this.#look(target, options.signal));
    if (!file) throw new Error(`${await doesNotExist(target)} To create it, use write.`);
    const change = editing(file.text, edits, { name: target.name, quotable: options.quotable });
    return this.#plan(target, file, change, options);
  }

  async planWrite(target: Target, content: string, options: ChangeOptions): Promise<PlannedChange> {
    const file = await changeable(target, await this.#look(target, options.signal));
    if (file && this.awareness.isOutdated(target, file.text)) throw new ChangedError(target.name);
    if (file?.buffer === "unsaved" && !this.awareness.knows(target)) {
      throw new Error(`${target.name} has unsaved text that you have not read. Nothing was changed. Read it first.`);
    }
    return this.#plan(target, file, overwriting(file?.text, content, target.name), options);
  }

  /** Of the files that this context has touched, those with unsaved text: absolute path to that text. */
  async unsaved(signal: AbortSignal): Promise<Map<string, string>> {
    if (!this.#editor.canRead) return new Map();
    const found = await this.#survey(this.awareness.touched(), signal, ({ path }, file) =>
      file.kind === "text" && file.text !== file.document.text ? ([path, file.text] as const) : undefined,
    );
    return new Map(found);
  }

  /** A sentence for each file that has changed since the model edited it. Each change is told once. */
  async changedSinceSeen(signal: AbortSignal): Promise<string[]> {
    const found = await this.#survey(this.awareness.edited(), signal, (target, file) => {
      if (file.kind === "missing") return { target, text: undefined };
      return { target, text: file.kind === "text" ? file.text : "\0" };
    });
    return found.flatMap(({ target, text }) => this.awareness.news(target, text) ?? []);
  }

  async hasUnsavedText(path: string, signal: AbortSignal): Promise<boolean> {
    if (!this.#editor.canRead) return false;
    const [unsaved = false] = await this.#survey(
      [this.target(path)],
      signal,
      (_, file) => file.kind === "text" && ["unsaved", "conflicting", "garbled"].includes(file.buffer),
    );
    return unsaved;
  }

  /** Turns have left or rejoined the conversation, with their changes to these real paths. */
  rewound(changed: readonly string[]): void {
    this.awareness.rewound(new Set(changed));
  }

  /** The user put this whole file in a prompt. */
  noteSeen(path: string, text: string): void {
    this.awareness.saw(this.target(path), asShown(text));
  }

  #look(target: Target, signal: AbortSignal): Promise<Snapshot> {
    return untilAborted(
      locked(target, () => this.#snapshot(target, signal)),
      signal,
    );
  }

  async #snapshot(target: Target, signal: AbortSignal): Promise<Snapshot> {
    signal.throwIfAborted();
    assertSameTarget(target);
    return takeSnapshot(target, this.#editor, signal);
  }

  /** Skips a file that can no longer be opened. */
  async #survey<T>(
    targets: Target[],
    signal: AbortSignal,
    pick: (target: Target, file: Snapshot) => T | undefined,
  ): Promise<T[]> {
    const found: (T | undefined)[] = [];
    const waiting = targets.entries();
    const work = async (): Promise<void> => {
      for (const [index, target] of waiting) {
        const file = await this.#look(target, signal).catch(() => undefined);
        found[index] = file && pick(target, file);
      }
    };
    await Promise.all(targets.slice(0, 16).map(work));
    signal.throwIfAborted();
    return found.filter((each) => each !== undefined);
  }

  async #plan(
    target: Target,
    file: TextSnapshot | undefined,
    change: Change,
    options: ChangeOptions,
  ): Promise<PlannedChange> {
    if (file?.buffer === "unsaved" && !this.#editor.canWrite) {
      throw unsavedError(target, "the editor does not take writes");
    }
    const { text } = await change(file);
    return {
      action: { type: "edit", path: target.path, before: file?.text, after: text },
      run: () => locked(target, () => this.#commit(target, change, options)),
    };
  }

  async #commit(target: Target, change: Change, { signal, quotable }: ChangeOptions): Promise<string> {
    const old = await changeable(target, await this.#snapshot(target, signal));
    const { text, bytes, summary, moved } = await change(old);
    const outdated = moved || (old !== undefined && this.awareness.isOutdated(target, old.text));
    const pending = { real: target.real, old: old && (await versionsOf(old, target)), bytes };
    signal.throwIfAborted();
    const write = async (): Promise<void> => {
      assertSameTarget(target);
      await save({ target, old, text, bytes }, this.#editor, signal);
    };
    await (this.recorder ? this.recorder(pending, write) : write());

    const notes = [summary];
    if (outdated) notes.push("The file also holds changes made since you last read it, which were kept.");
    if (old?.buffer === "unsaved") notes.push("The user's unsaved text was saved with it.");
    if (old?.buffer === "silent") notes.push("The editor did not answer, so the change was made on disk.");
    const now = await this.#readBack(target, text, bytes);
    const diff = now !== text && quotable ? await briefDiff(text, now) : undefined;
    if (now !== text) {
      notes.push(
        `${target.name} changed further as it was saved, probably by the editor's formatter.`,
        diff ? `It differs from what you wrote like this:\n${diff}` : "Read it before you change it again.",
      );
    }
    this.awareness.wrote(target, old?.text, now, !outdated && (now === text || diff !== undefined));
    return notes.join("\n");
  }

  /** The write has happened, so neither a cancel nor a failure here may make it look as if it had not. */
  async #readBack(target: Target, text: string, bytes: Buffer): Promise<string> {
    const file = await takeSnapshot(target, this.#editor, new AbortController().signal).catch(() => undefined);
    return file?.kind === "text" && !file.document.bytes.equals(bytes) ? file.document.text : text;
  }
}

async function versionsOf({ document, text, stats }: TextSnapshot, { name }: Target): Promise<PendingWrite["old"]> {
  // Text that the file's encoding cannot hold is still the user's, so it is kept as UTF-8.
  const encode = (): Promise<Buffer> =>
    spliceBytes(document, replaceAll(document.text, text), name).catch(() => Buffer.from(text));
  return { onDisk: document.bytes, unsaved: text === document.text ? undefined : await encode(), mode: stats.mode };
}

function assertSameTarget({ path, real, name }: Target): void {
  if (realPath(path) === real) return;
  throw new Error(`${name} now leads to another file: a symlink on its path has changed. It was left alone.`);
}

/** The file if it may be changed, or undefined if it does not exist. */
async function changeable(target: Target, file: Snapshot): Promise<TextSnapshot | undefined> {
  const { name } = target;
  if (file.kind === "missing") return undefined;
  if (file.kind === "binary") throw new Error(`${name} is a binary file, and only text can be changed this way.`);
  if (file.kind === "large") {
    throw new Error(
      `${name} is ${sizeOf(file.stats.size)}, over the limit of ${sizeOf(MOST_BYTES_LOADED)}. Change it with a command.`,
    );
  }
  await assertWritable(target, file.stats);
  if (file.buffer === "garbled") throw unsavedError(target, "the editor reads it in another encoding");
  if (file.buffer === "conflicting") {
    throw new Error(
      `Conflict: ${name} has unsaved text in the editor, and has changed separately on disk. Nothing was changed. Ask the user to save or reload it.`,
    );
  }
  return file;
}
