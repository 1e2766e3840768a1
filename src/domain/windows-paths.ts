import { win32 } from "node:path";

export const ON_WINDOWS: boolean = process.platform === "win32";

const DEVICE = /^(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[1-9¹²³]) *$/i;

/** On Windows, the ordinary spelling of Git Bash's `/c/x`, a URL's `/C:/x`, `\\?\C:\x` and `\\?\UNC\host\share`. */
export function nativePath(path: string, windows: boolean = ON_WINDOWS): string {
  if (!windows) return path;
  return path
    .replace(/^[\\/]{2}[?.][\\/](?=[a-z]:[\\/])/i, "")
    .replace(/^[\\/]{2}[?.][\\/]UNC[\\/]/i, "\\\\")
    .replace(/^\/([a-z]):?(?:\/|$)/i, (_, drive: string) => `${drive.toUpperCase()}:/`);
}

/** Looking at such a path signs in to its host, so a command that names one is asked about unseen. */
export function isShare(path: string, windows: boolean = ON_WINDOWS): boolean {
  return windows && /^[\\/]{2}/.test(path);
}

/** The file that most Windows programs open for an absolute path: they drop a name's last dots and spaces. Streams go too. */
export function withoutAliases(path: string, windows: boolean = ON_WINDOWS): string {
  if (!windows) return path;
  const plain = nativePath(path, true);
  const names = namesIn(plain).map((name) => name.replace(/:.*/s, "").replace(/[. ]{1,255}$/, ""));
  return win32.join(win32.parse(plain).root, ...names);
}

/** Why a tool must not so much as look at an absolute, normalised Windows path. */
export function windowsObstacle(path: string, folders: readonly string[]): string | undefined {
  if (/^\\\\[?.]\\/.test(path)) return "is a device path. Name the file by its drive letter";
  const rootOf = (each: string): string => win32.join(win32.parse(each).root, "\\").toLowerCase();
  // Merely looking at a share signs in to its host as the user, before anybody could be asked.
  if (path.startsWith("\\\\") && !folders.some((folder) => rootOf(folder) === rootOf(path)))
    return "is on a network share outside the workspace. Ask the user to add its folder to the project";
  const names = namesIn(path);
  if (names.some((name) => name.includes(":")))
    return "has a colon, which names a hidden stream on Windows. Leave it out";
  // Node would make such a file, and most other programs could then neither open nor delete it.
  if (names.some((name) => /[. ]$/.test(name)))
    return "has a name that ends in a dot or a space, which Windows drops. Leave that out";
  return names.some((name) => DEVICE.test(name))
    ? "has a name that Windows keeps for a device. Choose another"
    : undefined;
}

function namesIn(path: string): string[] {
  return path.slice(win32.parse(path).root.length).split(/[\\/]/);
}
