import { spawn } from "node:child_process";
import type { Socket } from "node:net";
import { dirname } from "node:path";
import { POSIX_GUARDIAN, WINDOWS_GUARDIAN } from "./guardian-scripts.ts";
import { SYSTEM_FOLDERS } from "./programs.ts";

/** Set for every supervised process. The name is this agent's alone, so that one agent can run inside another. */
export const MARK_VARIABLE = `BRIGADE_TREE_${process.pid}_${Math.random().toString(36).slice(2).toUpperCase()}`;

const watched = new Set<number>();
let lifeline: Socket | undefined;

/** Starts the process that outlives the agent just long enough to end what the agent started. */
export function startGuardian(): void {
  if (lifeline) return;
  const [file, args, env] =
    process.platform === "win32"
      ? [process.execPath, ["-e", WINDOWS_GUARDIAN], { SystemRoot: process.env.SystemRoot }]
      : [
          "/bin/sh",
          ["-c", POSIX_GUARDIAN, "brigade-guardian", MARK_VARIABLE],
          { PATH: [...SYSTEM_FOLDERS, "/run/current-system/sw/bin"].join(":"), LC_ALL: "C" },
        ];
  const guardian = spawn(file, args, {
    cwd: dirname(file),
    env,
    detached: true,
    windowsHide: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  const input = guardian.stdin as Socket;
  const lost = (): void => {
    if (lifeline === input) lifeline = undefined;
  };
  guardian.on("error", lost).on("exit", lost).unref();
  input.on("error", lost).unref();
  lifeline = input;
  for (const group of watched) input.write(`watch ${group}\n`);
}

export function watchGroup(group: number): void {
  order(`watch ${group}`);
  watched.add(group);
}

/** Call as soon as a group is empty: the system may give its number to a stranger. */
export function forgetGroup(group: number): void {
  if (watched.delete(group)) order(`forget ${group}`);
}

/** Sends SIGTERM, and a second later SIGKILL, to the groups and to every process whose mark starts with `mark`. */
export function endProcesses(mark: string, groups: readonly number[]): void {
  order(["end", mark, ...groups].join(" "));
}

function order(line: string): void {
  startGuardian();
  lifeline?.write(`${line}\n`);
}
