import { readFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { realPath, statOf } from "../real-path.ts";

const MAX_FILE_BYTES = 1024 * 1024;

/** What a commit needs, and what would make git start a program later, outside the sandbox. */
interface RepositoryPaths {
  writable: string[];
  /** Guarded even while they do not exist. */
  folders: string[];
  files: string[];
  /** Guarded when they exist. */
  others: string[];
}

/** Read from the files: git itself would obey them. */
export function repositoryPaths(root: string): RepositoryPaths {
  const dotGit = join(root, ".git");
  if (statOf(join(dotGit, "HEAD")) && realPath(dotGit) === dotGit) return guarding(root, dotGit, dotGit);
  const own = linkedFolder(dotGit);
  if (!own) return { writable: [], folders: [dotGit], files: [], others: [] };
  const paths = guarding(root, own, dirname(dirname(own)));
  return { ...paths, files: [...paths.files, dotGit] };
}

function guarding(root: string, own: string, common: string): RepositoryPaths {
  const writable = [...new Set([common, own])];
  const config = textOf(join(common, "config"));
  const named = (key: string, base: string): string[] =>
    [...config.matchAll(new RegExp(String.raw`^\s*${key}\s*=\s*"?([^"\r\n]+?)"?\s*$`, "gim"))].map(([, path = ""]) =>
      resolve(base, path),
    );
  return {
    writable,
    folders: [join(common, "hooks")],
    // `commondir` tells git to take its config and hooks from elsewhere.
    files: writable.flatMap((folder) => ["config", "config.worktree", "commondir"].map((name) => join(folder, name))),
    others: [
      ...[join(common, "worktrees"), join(own, "gitdir"), ...writable.map((folder) => join(folder, "modules"))],
      ...named("hooksPath", root),
      ...named("path", common),
    ],
  };
}

/** A `.git` file can name any folder. It counts only if that folder names it back, as a linked worktree's does. */
function linkedFolder(dotGit: string): string | undefined {
  const target = /^gitdir: (.+)/.exec(textOf(dotGit))?.[1];
  if (!target) return undefined;
  const folder = realPath(resolve(dirname(dotGit), target));
  const back = realPath(resolve(folder, textOf(join(folder, "gitdir")).trim()));
  const inRepository = basename(dirname(folder)) === "worktrees" && statOf(join(folder, "..", "..", "HEAD"));
  return back === dotGit && inRepository ? folder : undefined;
}

function textOf(path: string): string {
  const stats = statOf(path);
  try {
    return stats?.isFile() && stats.size <= MAX_FILE_BYTES ? readFileSync(path, "utf8") : "";
  } catch {
    return "";
  }
}
