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

/** One spelling for names that macOS may take for the same, such as `ſ` and `S`. HFS+ also skips some invisible marks. */
export function foldName(name: string): string {
  const visible = name.replace(/[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]/g, "");
  return visible.toLowerCase().toUpperCase().toLowerCase().normalize();
}
