import { join } from "node:path";
import { messageOf } from "../domain/failure.ts";
import { sha256 } from "../domain/hash.ts";
import { type Home, withTilde } from "./home.ts";
import { type Layered, layer } from "./layering.ts";
import type { Settings } from "./schema.ts";
import { storedTrust, type TrustAnswer } from "./trust.ts";
import { readUserText } from "./user-text.ts";

export interface WorkspaceTrust {
  /** Of the workspace's settings that take trust. A change to them withdraws the user's answer. */
  fingerprint: string;
  answer: TrustAnswer | undefined;
  loosening: Layered["loosening"];
}

export interface LoadedSettings {
  settings: Settings;
  warnings: string[];
  trust: WorkspaceTrust;
}

interface SettingsFile {
  value: Settings;
  warnings: string[];
}

const NO_FILE: SettingsFile = { value: {}, warnings: [] };

/**
 * The user's settings with the workspace's over them. Throws a `Failure` that names the file and line.
 * `trustedForNow` is a fingerprint that the user has trusted for one thread.
 */
export async function loadSettings(home: Home, root: string, trustedForNow?: string): Promise<LoadedSettings> {
  const userPath = home.path("config.json");
  const workspacePath = join(root, ".brigade", "config.json");
  const user = await readSettings(userPath, "SettingsSchema");
  const own = workspacePath === userPath ? NO_FILE : await readSettings(workspacePath, "SettingsSchema");
  const shared = await readSharedMcpServers(join(root, ".mcp.json"));
  const workspace = { ...own.value, mcpServers: { ...shared.value.mcpServers, ...own.value.mcpServers } };

  const tightened = layer(user.value, workspace, false);
  const { loosening } = tightened;
  const fingerprint = sha256(JSON.stringify(loosening));
  const answer = fingerprint === trustedForNow ? "trusted" : storedTrust(home, root, fingerprint);
  return {
    settings: (answer === "trusted" ? layer(user.value, workspace, true) : tightened).settings,
    warnings: [...user.warnings, ...own.warnings, ...shared.warnings],
    trust: { fingerprint, answer, loosening },
  };
}

/** Other tools own this file too, so a fault in it must not keep a thread from opening. */
async function readSharedMcpServers(path: string): Promise<SettingsFile> {
  try {
    const file = await readSettings(path, "McpFileSchema");
    const misplaced = !file.value.mcpServers && Object.keys(file.value).length > 0;
    return misplaced
      ? { value: {}, warnings: [`${withTilde(path)} names no server: they belong under "mcpServers".`] }
      : file;
  } catch (error) {
    return { value: {}, warnings: [messageOf(error)] };
  }
}

async function readSettings(path: string, schema: "SettingsSchema" | "McpFileSchema"): Promise<SettingsFile> {
  const text = readUserText(path);
  if (text === undefined) return NO_FILE;
  const [{ parseJsonFile }, schemas] = await Promise.all([import("./json-file.ts"), import("./schema.ts")]);
  return parseJsonFile(path, text, schemas[schema]);
}
