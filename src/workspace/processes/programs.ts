import { accessSync, constants, statSync } from "node:fs";
import { delimiter, extname, isAbsolute, join } from "node:path";

export const SYSTEM_FOLDERS: readonly string[] =
  process.platform === "win32"
    ? ["System32", "", "System32\\WindowsPowerShell\\v1.0"].map((folder) =>
        join(process.env.SystemRoot ?? "C:\\Windows", folder),
      )
    : ["/usr/local/bin", "/usr/bin", "/bin", "/usr/sbin", "/sbin"];

/** Relative entries are dropped: through them, a project's own file could pose as `ls` or `git`. */
export function pathFolders(path: string | undefined): string[] {
  return (path ?? "")
    .split(delimiter)
    .map((folder) => folder.replace(/^"(.*)"$/, "$1"))
    .filter((folder) => isAbsolute(folder));
}

/** The absolute path of a program, given as a bare name or an absolute path. Take `env` from `commandEnvironment`. */
export function findProgram(name: string, env: NodeJS.ProcessEnv): string | undefined {
  const places = isAbsolute(name) ? [name] : pathFolders(env.PATH).map((folder) => join(folder, name));
  if (process.platform !== "win32") return places.find(isProgram);
  const endings = (env.PATHEXT ?? ".COM;.EXE;.BAT;.CMD").toLowerCase().split(";");
  if (endings.includes(extname(name).toLowerCase())) return places.find(isProgram);
  return places.flatMap((place) => endings.map((ending) => place + ending)).find(isProgram);
}

export function isProgram(path: string): boolean {
  try {
    if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return false;
    accessSync(path, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}
