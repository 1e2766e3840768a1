import { mkdir, readFile } from "node:fs/promises";
import { dirname } from "node:path";
import { codeOf, Failure, messageOf } from "../domain/failure.ts";
import { writeAtomically } from "./atomic-write.ts";
import { PRIVATE_FOLDER, withTilde } from "./home.ts";
import { readUserText } from "./user-text.ts";

/** A killed process leaves its lock behind, so a waiter outlasts the time in which a lock goes stale. */
const LOCK = {
  realpath: false,
  stale: 10_000,
  retries: { retries: 150, minTimeout: 20, maxTimeout: 200 },
  // The write goes ahead: a refreshed token that is not saved is lost for good.
  onCompromised: (): void => {},
};

/** Changes a file that other processes change too. If `change` throws or gives the same text, nothing is written. */
export async function changeFile(path: string, change: (text: string) => Promise<string>): Promise<void> {
  const refuse = (error: unknown): never => {
    const cause = codeOf(error) === "ELOCKED" ? "another Brigade process is changing it" : messageOf(error);
    throw new Failure("failed", `${withTilde(path)} cannot be written: ${cause}. It is unchanged.`, { cause: error });
  };
  await mkdir(dirname(path), PRIVATE_FOLDER).catch(refuse);
  const { lock } = (await import("proper-lockfile")).default;
  const release = await lock(path, LOCK).catch(refuse);
  try {
    const before = readUserText(path) ?? "";
    const after = await change(before);
    if (after === before) return;
    const usesCrlf = before !== "" && (await readFile(path)).includes("\r");
    await writeAtomically(path, usesCrlf ? after.replaceAll("\n", "\r\n") : after).catch(refuse);
  } finally {
    await release().catch(() => {});
  }
}
