import { lstatSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { PRIVATE_FILE } from "../config/home.ts";
import { codeOf } from "../domain/failure.ts";

/** A holder in another container looks dead from here, so even a dead one gets a moment. */
const DEAD_AFTER_MS = 250;
/** A killed holder's id may have gone to another process. */
const STALE_AFTER_MS = 5_000;

/**
 * Runs `work`, which must be brief and not wait, while no other process does.
 * Not `proper-lockfile`: making and probing its folder costs many times what the line itself does, on every tool call.
 */
export async function whileLocked(chain: string, work: () => void): Promise<void> {
  const lock = `${chain}.lock`;
  while (!take(lock)) {
    if (isAbandoned(lock)) rmSync(lock, { force: true });
    else await sleep(1 + Math.random() * 10);
  }
  try {
    work();
  } finally {
    rmSync(lock, { force: true });
  }
}

function take(lock: string): boolean {
  try {
    writeFileSync(lock, String(process.pid), { ...PRIVATE_FILE, flag: "wx" });
    return true;
  } catch (error) {
    if (codeOf(error) === "EEXIST") return false;
    throw error;
  }
}

function isAbandoned(lock: string): boolean {
  try {
    const age = Math.abs(Date.now() - lstatSync(lock).mtimeMs);
    if (age < DEAD_AFTER_MS) return false;
    if (age > STALE_AFTER_MS) return true;
    process.kill(Number(readFileSync(lock, "utf8")), 0);
    return false;
  } catch (error) {
    return codeOf(error) === "ESRCH";
  }
}
