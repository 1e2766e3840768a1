import { existsSync } from "node:fs";
import { join } from "node:path";
import { type Home, PACKAGE_ROOT } from "../../config/home.ts";

/** How an editor starts Brigade. The paths are absolute, since an editor's PATH is seldom the shell's. */
export interface Launch {
  command: string;
  args: string[];
  env: Record<string, string>;
}

export function thisLaunch(home: Home): Launch {
  return {
    command: lastingPath(process.execPath, existsSync),
    args: [join(PACKAGE_ROOT, "dist", "brigade.cjs"), "acp"],
    env: process.env.BRIGADE_HOME ? { BRIGADE_HOME: home.root } : {},
  };
}

/** Homebrew and Snap delete Node's folder at each upgrade, and keep a link that follows it. */
export function lastingPath(node: string, exists: (path: string) => boolean): string {
  const linked = node
    .replace(/\/Cellar\/([^/]+)\/[^/]+\//, "/opt/$1/")
    .replace(/^\/snap\/node\/\d+\//, "/snap/node/current/");
  return exists(linked) ? linked : node;
}
