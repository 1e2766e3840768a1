import { randomBytes } from "node:crypto";
import type { Stats } from "node:fs";
import { type FileHandle, mkdir, open, readFile, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { codeOf } from "../../domain/failure.ts";
import { reasonOf, type Target } from "./disk.ts";

export interface OldFile {
  bytes: Buffer;
  stats: Stats;
}

export class ChangedError extends Error {
  constructor(name: string) {
    super(`${name} changed since you read it. Nothing was written. Read it again, then redo the change.`);
  }
}

class TornError extends Error {}

/** The ways in which a folder or a mount can refuse a replacement, though the file itself may be written. */
const CANNOT_REPLACE = new Set(["EACCES", "EPERM", "EBUSY", "EXDEV", "EROFS", "EINVAL", "ENOTSUP"]);

/** Writes only if the file still is `old`, or still is missing. A failure leaves it as it was. */
export async function writeDisk(target: Target, old: OldFile | undefined, bytes: Buffer): Promise<void> {
  try {
    if (!old) await create(target, bytes);
    else if (old.stats.nlink > 1 || !(await replace(target, old, bytes))) await overwrite(target, old, bytes);
  } catch (error) {
    if (error instanceof ChangedError || error instanceof TornError) throw error;
    throw new Error(`Cannot write ${target.name}: ${reasonOf(error)}. Nothing was changed.`, { cause: error });
  }
}

export async function assertUnchanged({ real, name }: Target, old: OldFile | undefined): Promise<void> {
  const now = await readFile(real).catch((error: unknown) => {
    if (codeOf(error) !== "ENOENT") throw error;
  });
  if (now && old ? !now.equals(old.bytes) : now || old) throw new ChangedError(name);
}

async function create({ real, name }: Target, bytes: Buffer): Promise<void> {
  await mkdir(dirname(real), { recursive: true });
  const file = await open(real, "wx").catch((error: unknown) => {
    throw codeOf(error) === "EEXIST" ? new ChangedError(name) : error;
  });
  try {
    await file.writeFile(bytes).finally(() => file.close());
  } catch (error) {
    await rm(real, { force: true });
    throw error;
  }
}

/**
 * Renames a finished copy over the file; false when the copy cannot take its place with the same owner.
 * write-file-atomic would not do: it takes a short write, as on a full disk, for a whole one.
 */
async function replace(target: Target, old: OldFile, bytes: Buffer): Promise<boolean> {
  const copy = join(dirname(target.real), `.brigade-${randomBytes(6).toString("hex")}.tmp`);
  try {
    const file = await open(copy, "wx", 0o600);
    try {
      await file.writeFile(bytes);
      const { uid, gid } = await file.stat();
      if (uid !== old.stats.uid || gid !== old.stats.gid) await file.chown(old.stats.uid, old.stats.gid);
      await file.chmod(old.stats.mode);
      await file.sync();
    } finally {
      await file.close();
    }
    await assertUnchanged(target, old);
    await rename(copy, target.real);
    return true;
  } catch (error) {
    await rm(copy, { force: true }).catch(() => {});
    if (CANNOT_REPLACE.has(codeOf(error) ?? "")) return false;
    throw error;
  }
}

/** Keeps the inode, and so hard links. The file grows first, so a full disk strikes before any old byte is touched. */
async function overwrite(target: Target, old: OldFile, bytes: Buffer): Promise<void> {
  await assertUnchanged(target, old);
  const file = await open(target.real, "r+");
  let touched = 0;
  try {
    await writeRange(file, bytes, old.bytes.length, bytes.length);
    await writeRange(file, bytes, 0, Math.min(old.bytes.length, bytes.length), (end) => {
      touched = end;
    });
    await file.sync();
    await file.truncate(bytes.length);
  } catch (error) {
    try {
      await file.truncate(old.bytes.length);
      await writeRange(file, old.bytes, 0, touched);
    } catch {
      throw new TornError(`Writing ${target.name} failed part-way (${reasonOf(error)}), and it could not be put back.`);
    }
    throw error;
  } finally {
    await file.close();
  }
}

async function writeRange(
  file: FileHandle,
  bytes: Buffer,
  start: number,
  end: number,
  reached?: (offset: number) => void,
): Promise<void> {
  for (let at = start; at < end; ) {
    at += (await file.write(bytes, at, end - at, at)).bytesWritten;
    reached?.(at);
  }
}
