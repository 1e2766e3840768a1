import { randomUUID } from "node:crypto";
import { mkdir, open, realpath, rename, rm } from "node:fs/promises";
import { dirname } from "node:path";
import { PRIVATE_FILE, PRIVATE_FOLDER } from "./home.ts";

/**
 * Replaces one of Brigade's own files whole or not at all, through a symlink if it is one.
 * Not `write-file-atomic`, which takes a short write on a full disk for a success.
 */
export async function writeAtomically(path: string, data: string | Uint8Array, mode: number = PRIVATE_FILE.mode): Promise<void> {
  const target = await realpath(path).catch(() => path);
  const draft = `${target}.${randomUUID().slice(0, 8)}.tmp`;
  await mkdir(dirname(target), PRIVATE_FOLDER);
  try {
    const file = await open(draft, "wx", mode);
    try {
      await file.writeFile(data);
      await file.sync();
    } finally {
      await file.close();
    }
    await rename(draft, target);
  } catch (error) {
    await rm(draft, { force: true });
    throw error;
  }
}
