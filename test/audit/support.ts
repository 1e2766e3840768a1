import { readFileSync } from "node:fs";
import { chainPath } from "../../src/audit/chain.ts";
import { Home } from "../../src/config/home.ts";
import type { Folder } from "../support/folder.ts";

/** Joined here, so that no scanner takes this file for a leak. */
export const GITHUB_TOKEN = ["ghp", "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"].join("_");

export function jsonLines(path: string) {
  return readFileSync(path, "utf8")
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
}

export function chainOf(home: Folder, workspace: Folder) {
  return chainPath(new Home(home.root), workspace.root);
}
