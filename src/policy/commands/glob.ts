import { readdirSync } from "node:fs";
import { joinAsTyped, statOf } from "../../workspace/real-path.ts";

/** A piece of a word: text, or an unquoted wildcard. A bracket counts as `?`, which matches no less. */
export type Piece = { text: string; wildcard?: "*" | "?" };

const MAX_MATCHES = 2000;
const MAX_STARS_IN_NAME = 4;

/** The paths that the shell expands a pattern to, or `undefined` when it is too much to follow. */
export function expandGlob(pieces: readonly Piece[], cwd: string): string[] | undefined {
  const segments = splitAtSlashes(pieces);
  let paths = [""];
  for (const [index, segment] of segments.entries()) {
    const slash = index < segments.length - 1 ? "/" : "";
    const text = segment.map((piece) => piece.text).join("");
    if (!segment.some((piece) => piece.wildcard)) {
      paths = paths.map((path) => path + text + slash);
      continue;
    }
    if (segment.filter((piece) => piece.wildcard === "*").length > MAX_STARS_IN_NAME) return undefined;
    const pattern = new RegExp(`^${segment.map(toRegExp).join("")}$`, "su");
    const matches = (name: string): boolean => (text.startsWith(".") || !name.startsWith(".")) && pattern.test(name);
    paths = paths.flatMap((path) =>
      candidatesIn(joinAsTyped(cwd, path))
        .filter(matches)
        .map((name) => path + name + slash),
    );
    if (paths.length > MAX_MATCHES) return undefined;
  }
  return paths.filter((path) => statOf(joinAsTyped(cwd, path))).sort();
}

function splitAtSlashes(pieces: readonly Piece[]): Piece[][] {
  const segments: Piece[][] = [[]];
  for (const piece of pieces) {
    const [first = "", ...rest] = piece.text.split("/");
    segments.at(-1)?.push({ ...piece, text: first });
    segments.push(...rest.map((text) => [{ text }]));
  }
  return segments;
}

function toRegExp({ text, wildcard }: Piece): string {
  if (wildcard) return wildcard === "*" ? ".*" : ".";
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

/** With `..`, which `.*` matches in dash and in bash before 5.2. */
function candidatesIn(folder: string): string[] {
  try {
    return ["..", ...readdirSync(folder)];
  } catch {
    return [];
  }
}
