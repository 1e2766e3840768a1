import { constants } from "node:os";
import type { CommanderError } from "commander";
import { log } from "../../audit/log.ts";

const BAD_USAGE = 2;
const WIND_DOWN_MS = 3000;

export function exitOnBadUsage({ exitCode }: CommanderError): never {
  process.exit(exitCode === 0 ? 0 : BAD_USAGE);
}

/** For a command that runs the agent unattended. The signal aborts on Ctrl-C or a kill, with the exit code as its reason. */
export function superviseProcess(): AbortSignal {
  // A reader that has left, as `head` does, is no reason to stop between two edits.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
  process.on("unhandledRejection", (error) => log("error", "unhandled rejection", { error }));

  const interruption = new AbortController();
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"] as const) {
    const code = 128 + constants.signals[name];
    process.on(name, () => {
      if (interruption.signal.aborted) process.exit(code);
      interruption.abort(code);
      setTimeout(() => process.exit(code), WIND_DOWN_MS);
    });
  }
  return interruption.signal;
}

/** Idle connections and an open stdin would keep the process, and a bare exit would cut off what a pipe has yet to take. */
export async function exitWhenWritten(code: number): Promise<never> {
  await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write("", done))));
  process.exit(code);
}
