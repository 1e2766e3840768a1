import { isAbsolute, sep } from "node:path";
import picomatch from "picomatch";
import { displayPath } from "../../domain/paths.ts";
import { nativePath } from "../../domain/windows-paths.ts";

/** A last segment that ripgrep and picomatch read alike, after a slash that is not inside a bracket. */
const PLAIN_NAME = /^(?:[^{([]*\/|(?:[^{([]|\{[^{}]*\})*\/)?((?:[\w.*?-]|\{[\w.-]+(?:,[\w.-]+)+\})+)$/;
/** As in a route folder named `(shop)`, which picomatch would take for a group. */
const PLAIN_PARENTHESES = /(?<![\\@!?*+])\(([^()|\\]*)\)/g;

interface Glob {
  /** Takes a path relative to the searched folder, with forward slashes. */
  matches(path: string): boolean;
  /** Lets ripgrep skip most other files. Its own `--glob` would bring ignored files back, and a file type does not. */
  narrowing: string[];
}

/** Without a slash a glob matches names at any depth. With one, it starts at `folder` or at the workspace's `root`. */
export function compileGlob(written: string | undefined, folder: string, root: string): Glob {
  if (!written) return { matches: () => true, narrowing: [] };
  if (written.startsWith("!") && !written.startsWith("!(")) {
    const { matches } = compileGlob(written.slice(1), folder, root);
    return { matches: (path) => !matches(path), narrowing: [] };
  }
  const glob = comparable(nativePath(written)).replace(/\/$/, "/**");
  // To ripgrep, ? is one byte and not one character.
  const name = PLAIN_NAME.exec(glob)?.[1]?.replace(/[*?]+/g, "*");
  const narrowing =
    name === undefined || name === "*" || glob.includes("|") ? [] : [`--type-add=wanted:${name}`, "--type=wanted"];
  const matcher = picomatch(glob.replace(PLAIN_PARENTHESES, "\\($1\\)"), { dot: true, windows: false });
  const isMatch = (path: string): boolean => matcher(path.normalize());
  if (!glob.includes("/")) return { matches: (path) => isMatch(path.slice(path.lastIndexOf("/") + 1)), narrowing };
  const prefix = comparable(isAbsolute(glob) ? folder : displayPath(root, folder)).replace(/\/$/, "");
  return { matches: (path) => isMatch(path) || (prefix !== "." && isMatch(`${prefix}/${path}`)), narrowing };
}

/** Editors disagree on a drive letter's case, and macOS often stores `é` as two code points. */
function comparable(path: string): string {
  return path
    .replaceAll(sep, "/")
    .replace(/^[a-z]:\//, (drive) => drive.toUpperCase())
    .normalize();
}
