import { readdirSync, readFileSync } from "node:fs";

/** The processes that a child started in its own session. On Windows, which has no groups, it is always empty. */
export class ProcessGroup {
  readonly id: number;
  #lastSeen: string | undefined;

  constructor(id: number) {
    this.id = id;
  }

  /** Whether any process received it. */
  signal(signal: NodeJS.Signals | 0): boolean {
    try {
      return process.platform !== "win32" && process.kill(-this.id, signal);
    } catch {
      return false;
    }
  }

  isAlive(): boolean {
    if (!this.signal(0)) return false;
    if (process.platform !== "linux") return true;
    // In a container whose first process reaps nothing, dead orphans answer signals for ever.
    if (this.#lastSeen !== undefined && this.#holds(this.#lastSeen)) return true;
    try {
      this.#lastSeen = readdirSync("/proc").findLast((name) => /^\d+$/.test(name) && this.#holds(name));
      return this.#lastSeen !== undefined;
    } catch {
      return true;
    }
  }

  #holds(pid: string): boolean {
    try {
      const stat = readFileSync(`/proc/${pid}/stat`, "latin1");
      const [state, , group] = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
      return state !== "Z" && Number(group) === this.id;
    } catch {
      return false;
    }
  }
}
