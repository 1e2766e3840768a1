import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { posix, win32 } from "node:path";

export interface Account {
  platform: NodeJS.Platform;
  home: string;
  env: NodeJS.ProcessEnv;
  exists(path: string): boolean;
}

const ZED_FLATPAKS = ["dev.zed.Zed", "dev.zed.Zed-Preview"];

export function thisAccount(): Account {
  return { platform: process.platform, home: homedir(), env: process.env, exists: existsSync };
}

/** The settings of each Zed that this account has used, or else of an ordinary install. */
export function zedSettings({ platform, home, env, exists }: Account): string[] {
  if (platform === "win32") return [win32.join(env.APPDATA || `${home}\\AppData\\Roaming`, "Zed", "settings.json")];
  const { join, isAbsolute } = posix;
  // On macOS, Zed does not follow XDG_CONFIG_HOME.
  const chosen = platform === "darwin" ? [] : [env.FLATPAK_XDG_CONFIG_HOME, env.XDG_CONFIG_HOME];
  const usual = join(chosen.find((folder) => folder && isAbsolute(folder)) ?? join(home, ".config"), "zed");
  const flatpaks = ZED_FLATPAKS.map((id) => join(home, ".var", "app", id))
    .filter(exists)
    .map((folder) => join(folder, "config", "zed"));
  const folders = flatpaks.length === 0 || exists(usual) ? [usual, ...flatpaks] : flatpaks;
  return [...new Set(folders)].map((folder) => join(folder, "settings.json"));
}

export function jetBrainsSettings({ platform, home }: Account): string[] {
  return [(platform === "win32" ? win32 : posix).join(home, ".jetbrains", "acp.json")];
}
