import { isAbsolute, relative, sep } from "node:path";

/** Whether `path` is `folder` or lies under it, by spelling alone. */
export function isWithin(folder: string, path: string): boolean {
  const rest = relative(folder, path);
  return rest !== ".." && !rest.startsWith(`..${sep}`) && !isAbsolute(rest);
}

/** A path as people and models read it: relative with forward slashes inside `root`, absolute outside. */
export function displayPath(root: string, path: string): string {
  return isWithin(root, path) ? relative(root, path).replaceAll(sep, "/") || "." : path;
}
