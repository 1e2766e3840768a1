import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { messageOf } from "../../domain/failure.ts";
import { isWithin } from "../../domain/paths.ts";
import { head } from "../../domain/text.ts";
import { findProgram, isProgram } from "../processes/programs.ts";
import { spawnSupervised } from "../processes/supervised.ts";
import type { Shell } from "../shell/shell.ts";
import type { Workspace } from "../workspace.ts";

const LIMIT_SECONDS = 60;
const PLATFORM_PACKAGE = `@vscode/ripgrep-${process.platform}-${process.arch}`;

export interface SearchContext {
  workspace: Workspace;
  shell: Shell;
  signal: AbortSignal;
}

interface RipgrepRun {
  args: readonly string[];
  cwd: string;
  input?: string;
  /** Ends each record of the output. */
  separator: string;
  /** Returns false once it has seen enough. */
  onRecord(record: string): boolean;
}

/** ripgrep refused its arguments, which only a pattern can cause. */
export class PatternError extends Error {}

let program: string | undefined;

/** Resolves to a sentence when a part of the tree went unsearched. */
export async function ripgrep(run: RipgrepRun, { shell, signal }: SearchContext): Promise<string | undefined> {
  program ??= bundledProgram() ?? findProgram("rg", await shell.environment());
  if (program === undefined) {
    throw new Error(
      `Search needs ripgrep, but the package ${PLATFORM_PACKAGE} is missing and there is no rg on the PATH. ` +
        "Reinstall Brigade with its optional dependencies, or install ripgrep. Until then, search with bash.",
    );
  }
  signal.throwIfAborted();
  const { child, exited, drained } = spawnSupervised(program, ["--no-config", "--no-messages", ...run.args], {
    cwd: run.cwd,
    env: shell.inheritedEnvironment(),
    stdio: [run.input === undefined ? "ignore" : "pipe", "pipe", "pipe"],
  });
  const closed = new Promise((resolve) => child.on("close", resolve));
  const stop = (): void => void child.kill("SIGKILL");
  let timedOut = false;
  const timer = setTimeout(() => {
    timedOut = true;
    stop();
  }, LIMIT_SECONDS * 1000);
  signal.addEventListener("abort", stop);
  child.stdin?.on("error", () => {}).end(run.input);
  let complaint = "";
  child.stderr?.setEncoding("utf8").on("data", (chunk: string) => {
    complaint = head(complaint + chunk, 2000);
  });

  try {
    if (child.pid === undefined) await exited.catch((error) => Promise.reject(cannotStart(error)));
    let rest = "";
    for await (const chunk of child.stdout?.setEncoding("utf8") ?? []) {
      const records = `${rest}${chunk}`.split(run.separator);
      rest = records.pop() ?? "";
      if (!records.every(run.onRecord)) return undefined;
    }
    await closed;
    signal.throwIfAborted();
    if (timedOut) return `The search was stopped after ${LIMIT_SECONDS} seconds. Give a narrower path.`;
    const exit = await exited;
    if (exit.signal) throw new Error(`ripgrep was killed by ${exit.signal}.`);
    if (exit.code === 0 || exit.code === 1) return undefined;
    await drained();
    if (complaint !== "") throw new PatternError(firstEnginesError(complaint));
    return "Some files or folders could not be read.";
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", stop);
    stop();
  }
}

/** Which files a search of `folder`, run from inside it, visits. */
export function walkArguments(folder: string, workspace: Workspace): string[] {
  const always = ["--hidden", "--glob=!.git", "--no-ignore-messages", "--path-separator=/"];
  // Inside a repository, --no-require-git would also apply the .gitignore files above its root.
  if (isAtOrAbove(folder, ".git")) return always;
  // ripgrep reads the ignore files of all the parents or of none, and those above the workspace are not the project's.
  const top = workspace.folders.find((root) => isWithin(root, folder)) ?? folder;
  const withoutGit = [...always, "--no-require-git"];
  if (top === folder) return [...withoutGit, "--no-ignore-parent"];
  if (!isAtOrAbove(dirname(top), ".gitignore")) return withoutGit;
  const own = join(top, ".gitignore");
  return [...withoutGit, "--no-ignore-parent", ...(existsSync(own) ? [`--ignore-file=${own}`] : [])];
}

function isAtOrAbove(folder: string, name: string): boolean {
  return existsSync(join(folder, name)) || (dirname(folder) !== folder && isAtOrAbove(dirname(folder), name));
}

/** Looks where `@vscode/ripgrep` looks. That package is an ES module, which a chunk cannot load before Node 20.19. */
export function bundledProgram(): string | undefined {
  try {
    const wrapper = createRequire(import.meta.url).resolve("@vscode/ripgrep");
    const path = createRequire(wrapper).resolve(
      `${PLATFORM_PACKAGE}/bin/rg${process.platform === "win32" ? ".exe" : ""}`,
    );
    return isProgram(path) ? path : undefined;
  } catch {
    return undefined;
  }
}

/** A pattern is tried with two engines, and ripgrep frames the first one's clearer error with tildes. */
function firstEnginesError(complaint: string): string {
  return (complaint.split(/^~{10,}\r?$/m)[1] ?? complaint.replace(/^rg: /, "")).trim();
}

function cannotStart(error: unknown): Error {
  program = undefined;
  return new Error(`Could not start ripgrep: ${messageOf(error)}.`);
}
