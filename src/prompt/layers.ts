import { join } from "node:path";
import { type Home, PACKAGE_ROOT } from "../config/home.ts";
import { readUserText } from "../config/user-text.ts";
import type { Effect } from "../domain/approval.ts";

const LAYERS = ["soul.md", "identity.md", "instructions.md", "tools.md"];
const MAX_LAYER_BYTES = 256 * 1024;

export interface PromptSources {
  home: Home;
  root: string;
  /** A workspace's file may be a link to a secret, so it passes the same check as a read. */
  readAccess(path: string): Effect;
  isSecret(path: string): boolean;
}

/** Each layer comes from the nearest place that has it: the workspace, the home, the package. An empty file drops it. */
export function readLayers({ home, root, readAccess, isSecret }: PromptSources): string[] {
  return LAYERS.map((name) => {
    const inWorkspace = join(root, ".brigade", "prompts", name);
    const text =
      (readAccess(inWorkspace) === "allow" && !isSecret(inWorkspace)
        ? readUserText(inWorkspace, MAX_LAYER_BYTES)
        : undefined) ??
      readUserText(home.path("prompts", name), MAX_LAYER_BYTES) ??
      readUserText(join(PACKAGE_ROOT, "prompts", name));
    return text?.trim() ?? "";
  }).filter(Boolean);
}
