import { readFileSync } from "node:fs";
import { codeOf } from "../domain/failure.ts";

/** Whether the process that left a lock or a file behind is still at work. One that is dead but not yet reaped is not. */
export function isRunning(pid: number): boolean {
  try {
    if (!(pid > 0)) return false;
    process.kill(pid, 0);
    return process.platform !== "linux" || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch (error) {
    return codeOf(error) === "EPERM";
  }
}
