import { appendFileSync, mkdirSync } from "node:fs";
import { type Home, PRIVATE_FILE, PRIVATE_FOLDER } from "../config/home.ts";

type Level = "info" | "warn" | "error";

let logHome: Home | undefined;

export function startLogging(home: Home): void {
  logHome = home;
}

/** Never throws: a full disk must not turn a log line into a crash. */
export function log(level: Level, message: string, details: Record<string, unknown> = {}): void {
  if (!logHome) return;
  const record = { time: new Date().toISOString(), level, pid: process.pid, msg: message, ...details };
  const line = JSON.stringify(record, (_, value) => (value instanceof Error ? value.stack : value));
  try {
    mkdirSync(logHome.path("logs"), PRIVATE_FOLDER);
    appendFileSync(logHome.path("logs", "brigade.log"), `${line}\n`, PRIVATE_FILE);
  } catch {
    // There is nowhere left to report it.
  }
}
