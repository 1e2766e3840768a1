import { readdirSync } from "node:fs";
import { join } from "node:path";

/** A folder that is missing or cannot be read counts as empty. */
export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

export function pathsIn(folder: string): string[] {
  return namesIn(folder).map((name) => join(folder, name));
}
