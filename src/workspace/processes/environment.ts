import { delimiter, dirname } from "node:path";
import { loginFolders, mergeFolders } from "./login-path.ts";
import { pathFolders, SYSTEM_FOLDERS } from "./programs.ts";

/** Brigade's own secret, and the ways in which a password prompt reaches the user's terminal or screen. */
const ALWAYS_HIDDEN = ["BRIGADE_TOKEN", "GPG_TTY", "SSH_ASKPASS", "SUDO_ASKPASS"];

/** Nobody can answer a command. Git's editor accepts the text that it is given, so that `rebase --continue` goes on. */
const UNATTENDED = {
  EDITOR: "false",
  VISUAL: "false",
  GIT_EDITOR: "true",
  GIT_SEQUENCE_EDITOR: "true",
  PAGER: "cat",
  GIT_PAGER: "cat",
  GH_PAGER: "cat",
  MANPAGER: "cat",
  AWS_PAGER: "",
  GIT_TERMINAL_PROMPT: "0",
  GIT_ASKPASS: "",
  GCM_INTERACTIVE: "never",
  GH_PROMPT_DISABLED: "1",
  SSH_ASKPASS_REQUIRE: "never",
  DEBIAN_FRONTEND: "noninteractive",
  PYTHONUNBUFFERED: "1",
};

/** The agent's environment without its secrets. Never waits, so its PATH may be thin. */
export function inheritedEnvironment(hiddenVariables: readonly string[]): NodeJS.ProcessEnv {
  const spelled = (name: string): string => (process.platform === "win32" ? name.toUpperCase() : name);
  const hidden = new Set([...ALWAYS_HIDDEN, ...hiddenVariables].map(spelled));
  const env: NodeJS.ProcessEnv = {};
  for (const name of Object.keys(process.env)) if (!hidden.has(spelled(name))) env[spelled(name)] = process.env[name];
  return env;
}

/** The environment for anything that Brigade runs: no secrets, no prompts, and the login shell's PATH. */
export async function commandEnvironment(hiddenVariables: readonly string[]): Promise<NodeJS.ProcessEnv> {
  const env = inheritedEnvironment(hiddenVariables);
  const folders = mergeFolders(pathFolders(env.PATH), await loginFolders(env));
  const PATH = [...new Set([...folders, ...SYSTEM_FOLDERS, dirname(process.execPath)])].join(delimiter);
  return { ...env, ...UNATTENDED, PATH };
}
