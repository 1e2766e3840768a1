import { execFile } from "node:child_process";
import { findProgram } from "../../workspace/processes/programs.ts";
import { joinAsTyped } from "../../workspace/real-path.ts";

const LIMITS = { timeout: 5000, maxBuffer: 2 * 1024 * 1024, killSignal: "SIGKILL", windowsHide: true } as const;

/** What a listing program prints, or `undefined` if it is missing, fails or passes a limit. */
export function outputOf(name: string, args: string[], cwd: string): Promise<string | undefined> {
  const program = findProgram(name, process.env);
  if (!program) return Promise.resolve(undefined);
  return new Promise<string | undefined>((resolve) => {
    execFile(program, args, { ...LIMITS, cwd }, (error, stdout, stderr) => {
      const foundNothing = error?.code === 1 && stderr === "";
      resolve(!error || foundNothing ? stdout : undefined);
    }).stdin?.end();
  }).catch(() => undefined);
}

/** The files that ripgrep, with these flags, finds under the folders. */
export async function listTree(folders: string[], flags: string[], cwd: string): Promise<string[] | undefined> {
  if (folders.length === 0) return [];
  const program = await import("@vscode/ripgrep").then(
    ({ rgPath }) => rgPath,
    () => "rg",
  );
  const listing = await outputOf(program, ["--files", "--null", ...flags, "--", ...folders], cwd);
  return listing
    ?.split("\0")
    .filter(Boolean)
    .map((path) => joinAsTyped(cwd, path));
}
