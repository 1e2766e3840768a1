import { homedir } from "node:os";
import { resolve } from "node:path";
import { isShare, nativePath } from "../../domain/windows-paths.ts";
import { joinAsTyped, realPath } from "../../workspace/real-path.ts";
import type { Bindings } from "./expand.ts";
import type { Arg, Folder, Input } from "./steps.ts";

/** What a part of a command line inherits from the parts around it. */
export interface Scope {
  /** Every folder that it may run in: a `cd` before it may have failed, or been skipped. */
  folders: Folder[];
  bindings: Bindings;
  input: Input;
  assignments: string[];
  guessed: boolean;
}

/** Where the shell may be after a part succeeded, and after it failed. */
export interface Outcome {
  ok: Folder[];
  failed: Folder[];
}

const MAX_FOLDERS = 8;

export function staying(folders: Folder[]): Outcome {
  return { ok: folders, failed: folders };
}

export function union(...lists: Folder[][]): Folder[] {
  const folders = [...new Set(lists.flat())];
  return folders.length > MAX_FOLDERS ? [undefined] : folders;
}

export function either({ ok, failed }: Outcome): Folder[] {
  return union(ok, failed);
}

/** Where a command leaves the shell when it succeeds. */
export function foldersAfter([program, ...args]: readonly Arg[], cwd: Folder): Folder[] {
  if (program?.value === "pushd" || program?.value === "popd") return [undefined];
  if (program?.value !== "cd") return [cwd];
  const typed = args.length === 0 ? homedir() : args[0]?.value;
  const target = typed === undefined || isShare(nativePath(typed)) ? undefined : nativePath(typed);
  if (cwd === undefined || target === undefined || target.startsWith("-") || args.length > 1) return [undefined];
  // The shell folds `link/..` by spelling, and follows the link only if that leads nowhere.
  const [logical, physical] = [resolve(cwd, target), realPath(joinAsTyped(cwd, target))];
  return realPath(logical) === physical ? [logical] : [logical, physical];
}
