import { isObject } from "../domain/json.ts";
import { DEFAULT_MODE, MODE_IDS } from "../domain/mode.ts";
import type { Settings } from "./schema.ts";

type Tree = Record<string, unknown>;

/** Sections whose lists add up. Any other list replaces the user's. */
const ADDITIVE = ["permissions", "hooks", "web", "sandbox", "redaction"];

/** A workspace's value for these counts without trust when the test says that it is no looser than the user's. */
const TIGHTENS: Record<string, (workspace: unknown, user: unknown) => boolean> = {
  $schema: () => true,
  // Leaving `auto` for a mode that asks more would also leave the sandbox, for the commands that a rule allows.
  mode: (workspace, user) =>
    user === "auto"
      ? workspace === "plan" || workspace === "auto"
      : strictness(workspace) <= strictness(user ?? DEFAULT_MODE),
  "permissions.ask": () => true,
  "permissions.deny": () => true,
  "memory.extract": (workspace) => workspace === false,
  "crew.maxDepth": (workspace, user) => Number(workspace) <= Number(user ?? 1),
  "budget.*": (workspace, user) => user === undefined || Number(workspace) <= Number(user),
};

export interface Layered {
  settings: Settings;
  /** The workspace's settings that take trust, by their dotted names. */
  loosening: Record<string, unknown>;
}

/** Lays a workspace's settings over the user's. Without trust, only those that tighten. */
export function layer(user: Settings, workspace: Settings, trusted: boolean): Layered {
  const settings: Tree = structuredClone(user);
  const loosening: Tree = {};
  const admit = (target: Tree, key: string, value: unknown, section?: string): void => {
    const name = section ? `${section}.${key}` : key;
    const own = Object.hasOwn(target, key) ? target[key] : undefined;
    const test = [name, `${section}.*`].find((rule) => Object.hasOwn(TIGHTENS, rule));
    const tightens = (test && TIGHTENS[test]?.(value, own)) || (Array.isArray(value) && value.length === 0 && section);
    if (!tightens) loosening[name] = value;
    if (!tightens && !trusted) return;
    const adds = Array.isArray(own) && Array.isArray(value) && ADDITIVE.includes(section ?? "");
    target[key] = adds ? [...own, ...value] : value;
  };

  for (const [key, value] of ownEntries(workspace)) {
    if (!isObject(value)) admit(settings, key, value);
    else {
      const section = isObject(settings[key]) ? settings[key] : {};
      for (const [inner, innerValue] of ownEntries(value)) admit(section, inner, innerValue, key);
      settings[key] = section;
    }
  }
  return { settings, loosening };
}

function ownEntries(tree: Tree): [string, unknown][] {
  return Object.entries(tree).filter(([key]) => key !== "__proto__");
}

function strictness(mode: unknown): number {
  return (MODE_IDS as readonly unknown[]).indexOf(mode);
}
