import { isUtf8 } from "node:buffer";
import { chmod, lstat } from "node:fs/promises";
import { noteAgreement, noteVersion } from "./buffer-history.ts";
import { readDisk, type Target } from "./disk.ts";
import { assertUnchanged, type OldFile, writeDisk } from "./disk-write.ts";
import { type Document, decodeDocument, hasUniformEnds, spliceBytes } from "./document.ts";
import type { EditorLink } from "./editor-link.ts";
import { startsWith, UTF8 } from "./encoding.ts";
import type { TextSnapshot } from "./snapshot.ts";
import { replaceAll } from "./splice.ts";

export interface Save {
  target: Target;
  /** Taken just now, since Zed applies a write as a diff against the last read. Absent for a new file. */
  old: TextSnapshot | undefined;
  text: string;
  /** `text` in the file's conventions. */
  bytes: Buffer;
}

/** Writes through the editor where that loses nothing, since it feeds the editor's review and undo. */
export async function save(job: Save, editor: EditorLink, signal: AbortSignal): Promise<void> {
  const { target, old, text, bytes } = job;
  const onDisk = old && { bytes: old.document.bytes, stats: old.stats };
  const unsaved = old?.buffer === "unsaved";
  if (unsaved && !editor.canWrite) throw unsavedError(target, "the editor does not take writes");
  if (!unsaved && !(editor.canWrite && (await editorKeepsBytes(job, editor, signal)))) {
    signal.throwIfAborted();
    return writeDisk(target, onDisk, bytes);
  }
  await assertUnchanged(target, onDisk);
  signal.throwIfAborted();
  const reply = await editor.write(target.path, text);
  const saved = await readSaved(target);
  const untouched = saved && onDisk ? saved.bytes.equals(onDisk.bytes) : saved === onDisk;
  if (untouched && reply.status !== "ok") {
    if (unsaved && reply.status === "refused") throw unsavedError(target, `the editor refused (${reply.reason})`);
    if (unsaved) {
      throw new Error(
        `The editor did not answer the write to ${target.name}, which has unsaved text. The disk is unchanged, but the edit may still arrive: read the file before you try again.`,
      );
    }
    signal.throwIfAborted();
  }
  // Some editors write past their own buffer, which then goes on serving the text from before.
  if (old) noteAgreement(target.path, old.text);
  noteVersion(target.path, text);
  if (untouched) return writeDisk(target, onDisk, bytes);
  await repair(job, saved).catch((error: unknown) => {
    throw new Error(
      `The editor saved ${target.name}, but not byte for byte, and putting that right failed. Read the file, and tell the user.`,
      { cause: error },
    );
  });
}

async function repair(job: Save, saved: SavedFile | undefined): Promise<void> {
  const { target, old } = job;
  const wanted = saved ? await mended(job, saved) : job.bytes;
  if (!saved?.bytes.equals(wanted)) await writeDisk(target, saved, wanted);
  if (old && saved?.stats.mode !== old.stats.mode) await chmod(target.real, old.stats.mode);
}

async function editorKeepsBytes(job: Save, editor: EditorLink, signal: AbortSignal): Promise<boolean> {
  const { target, old, text, bytes } = job;
  // By default a save strips trailing spaces and leaves exactly one final newline.
  if (/[ \t]\n/.test(text) || !text.endsWith("\n") || text.endsWith("\n\n")) return false;
  if ((await lstat(target.path).catch(() => undefined))?.isSymbolicLink()) return false;
  if (old) {
    const { buffer, document, stats } = old;
    return buffer === "saved" && stats.nlink === 1 && document.encoding.name === UTF8.name && hasUniformEnds(document);
  }
  if (!bytes.equals(UTF8.encode(text))) return false;
  // A buffer may hold text for a file that is not on the disk.
  const reply = await editor.read(target.path, signal);
  return reply.status === "refused" || (reply.status === "ok" && reply.value === "");
}

interface SavedFile extends OldFile {
  document?: Document;
}

async function readSaved(target: Target): Promise<SavedFile | undefined> {
  const file = await readDisk(target);
  if (file.kind === "missing") return undefined;
  if (file.kind === "large") throw new Error(`The editor saved ${target.name}, which is now too large to check.`);
  return file.kind === "text" ? { ...file, bytes: file.document.bytes } : file;
}

/** What the file should hold after the editor's save: a formatter's text stays, in the file's own conventions. */
async function mended({ target, old, text, bytes }: Save, saved: SavedFile): Promise<Buffer> {
  if (!saved.document || saved.bytes.equals(bytes)) return bytes;
  const own = old?.document.encoding;
  const keptEncoding = own && !own.name.startsWith("UTF-") && !isUtf8(saved.bytes);
  const now = keptEncoding ? decodeDocument(saved.bytes, own).text : saved.document.text;
  const cutShort = startsWith(bytes, saved.bytes) || text.startsWith(now);
  if (now === text || cutShort || (now.includes("\ufffd") && !text.includes("\ufffd"))) return bytes;
  if (!own) return saved.bytes;
  const intended = decodeDocument(bytes, own);
  return spliceBytes(intended, replaceAll(intended.text, now), target.name).catch(() => saved.bytes);
}

export function unsavedError({ name }: Target, problem: string): Error {
  return new Error(`${name} has unsaved text, and ${problem}. Nothing was changed. Ask the user to save it first.`);
}
