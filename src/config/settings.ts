import { join } from "node:path";
import { DEFAULT_MODE, MODE_IDS } from "../domain/mode.ts";
import { listed } from "../domain/text.ts";
import { type Home, withTilde } from "./home.ts";
import type { Settings } from "./schema.ts";
import { readUserText } from "./user-text.ts";

export interface LoadedSettings {
  settings: Settings;
  warnings: string[];
}

/** The user's settings, tightened by the workspace's. Throws a `Failure` that names the file and line. */
export async function loadSettings(home: Home, workspaceRoot: string): Promise<LoadedSettings> {
  const userPath = home.path("config.json");
  const workspacePath = join(workspaceRoot, ".brigade", "config.json");
  const user = await readSettings(userPath);
  if (workspacePath === userPath) return user;

  const workspace = await readSettings(workspacePath);
  const { settings, ignored } = tighten(user.settings, workspace.settings);
  const warnings = [...user.warnings, ...workspace.warnings];
  if (ignored.length > 0) {
    warnings.push(
      `${withTilde(workspacePath)}: a workspace may only tighten your settings, so ${listed(ignored)} had no effect.`,
    );
  }
  return { settings, warnings };
}

async function readSettings(path: string): Promise<LoadedSettings> {
  const text = readUserText(path);
  if (text === undefined) return { settings: {}, warnings: [] };
  const [{ parseJsonFile }, { SettingsSchema }] = await Promise.all([import("./json-file.ts"), import("./schema.ts")]);
  const { value, warnings } = parseJsonFile(path, text, SettingsSchema);
  return { settings: value, warnings };
}

function tighten(user: Settings, workspace: Settings): { settings: Settings; ignored: string[] } {
  const { $schema: _, mode, permissions = {}, ...others } = workspace;
  const stricter = mode !== undefined && MODE_IDS.indexOf(mode) <= MODE_IDS.indexOf(user.mode ?? DEFAULT_MODE);
  const ignored = Object.keys(others);
  if (mode && !stricter) ignored.push("mode");
  if (permissions.allow?.length) ignored.push("permissions.allow");
  return {
    ignored: ignored.map((key) => `"${key}"`),
    settings: {
      ...user,
      mode: stricter ? mode : user.mode,
      permissions: {
        allow: user.permissions?.allow,
        ask: [...(user.permissions?.ask ?? []), ...(permissions.ask ?? [])],
        deny: [...(user.permissions?.deny ?? []), ...(permissions.deny ?? [])],
      },
    },
  };
}
