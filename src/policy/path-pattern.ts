import { homedir } from "node:os";
import { isAbsolute, relative, resolve, sep } from "node:path";
import picomatch from "picomatch";
import { foldName, isWithin } from "../domain/paths.ts";
import { nativePath } from "../domain/windows-paths.ts";
import { realPath } from "../workspace/real-path.ts";

export const GLOB_CHARACTERS = /[*?[\]{}]/;

/**
 * A rule's path pattern, read much as in .gitignore: a bare name matches at any depth, and a folder covers what it holds.
 */
export class PathPattern {
  /** The literal folders before the first wildcard, one for each folder of the workspace. */
  readonly #bases: string[];
  readonly #absolute: boolean;
  readonly #anywhere: boolean;
  readonly #matchesRest: (path: string) => boolean;
  readonly #ignoreCase: boolean;

  constructor(written: string, realFolders: readonly string[], ignoreCase: boolean) {
    const pattern = nativePath(written)
      .replace(/^~(?=$|[\\/])/, () => homedir())
      .replaceAll("\\", "/");
    const bare = !/\/./.test(pattern) && !/^(\.{0,2})\/?$/.test(pattern);
    const segments = (bare ? `**/${pattern}` : pattern).split("/");
    const firstGlob = segments.findIndex((segment) => GLOB_CHARACTERS.test(segment));
    const rest = firstGlob < 0 ? [] : segments.splice(firstGlob).filter(Boolean);
    const base = segments.map((segment) => `${segment}/`).join("");
    // Parentheses are common in folder names, and picomatch would read them as a group.
    const glob = rest
      .join("/")
      .replace(/[()|+!]/g, "\\$&")
      .normalize();

    this.#absolute = isAbsolute(base);
    this.#bases = realFolders.map((folder) => resolve(folder, base));
    this.#ignoreCase = ignoreCase;
    const matches =
      glob && picomatch([glob, `${glob}/**`], { dot: true, flags: ignoreCase ? "is" : "s", windows: false });
    this.#matchesRest = (path) => !matches || glob === "**" || matches(path);
    this.#anywhere = base === "" && rest[0] === "**" && rest.length > 1;
  }

  /** Where its matches lie. */
  get starts(): string[] {
    return this.#bases.map(realPath);
  }

  /** For an allow rule. A link that a repository ships cannot stretch a relative pattern beyond the workspace. */
  allows(real: string): boolean {
    return this.#bases.some((base) => this.#matchesUnder(this.#absolute ? realPath(base) : base, real));
  }

  /** For a deny or ask rule: any name of the file counts, and a bare name counts outside the workspace too. */
  restricts(real: string, spelled: string): boolean {
    const bases = this.#bases.flatMap((base) => [base, realPath(base)]);
    if (this.#anywhere && !bases.some((base) => isWithin(base, real))) bases.push(resolve(real, "/"));
    const covers = (base: string, path: string): boolean =>
      this.#matchesUnder(base, path) || (this.#ignoreCase && this.#matchesUnder(foldName(base), foldName(path)));
    return bases.some((base) => covers(base, real) || (spelled !== real && covers(base, spelled)));
  }

  #matchesUnder(base: string, path: string): boolean {
    const [folder, file] = [this.#folded(base), this.#folded(path)];
    return isWithin(folder, file) && this.#matchesRest(relative(folder, file).replaceAll(sep, "/"));
  }

  #folded(path: string): string {
    return this.#ignoreCase ? path.normalize().toLowerCase() : path.normalize();
  }
}
