import { isAbsolute, parse } from "node:path";
import { isShare, nativePath } from "../../domain/windows-paths.ts";
import { joinAsTyped, statOf } from "../../workspace/real-path.ts";
import { type Arg, baseProgram, type Folder, type RunStep, words } from "./steps.ts";

const CHANGES_OPERANDS = new Set(words("rm rmdir unlink mv touch mkdir tee truncate shred chmod chown chgrp ln patch"));
const CHANGES_LAST_OPERAND = new Set(words("cp install rsync"));
const STREAMS = /^\/dev\/(null|stdin|stdout|stderr)$/;
const MAX_PATH_LENGTH = 4096;

interface NamedPath {
  path: string;
  changed: boolean;
}

export function isStream({ value }: Arg): boolean {
  return STREAMS.test(value ?? "");
}

/** The absolute path that an argument names, if that can be told. */
export function pathOf({ value }: Arg, cwd: Folder): string | undefined {
  // These lead elsewhere in the command's process than in ours.
  if (value === undefined || /^\/+(proc\/+(thread-)?self|dev\/+fd)\//.test(value)) return undefined;
  const path = nativePath(value);
  if (isShare(path)) return undefined;
  if (isAbsolute(path)) return path;
  return cwd === undefined ? undefined : joinAsTyped(cwd, path);
}

/** The arguments of a program that we know nothing of, as far as they look like paths. */
export function namedPaths({ args: [program, ...args], cwd }: RunStep): NamedPath[] {
  const name = baseProgram(program?.value ?? "");
  const values = args.flatMap(({ value }) => value ?? []);
  const inPlace = /^(sed|perl)$/.test(name) && values.some((value) => /^(-[a-z]*i|--in-place)/i.test(value));
  const changesAll =
    CHANGES_OPERANDS.has(name) || inPlace || (name === "git" && /^(rm|mv|restore|checkout)$/.test(values[0] ?? ""));

  return values.flatMap((value, index) => {
    const changed =
      changesAll ||
      (CHANGES_LAST_OPERAND.has(name) && index === values.length - 1) ||
      /^(of|--out[\w-]*)=/.test(value) ||
      /^(-o|--out[\w-]*)$/.test(values[index - 1] ?? "");
    // Also the path in --file=x, -fx, @x and HEAD:x.
    const inner = /^(?:[\w.-]*=@?|-\w|@|[\w^~/-]*:(?!\/\/))(.+)$/s.exec(value)?.[1];
    return [...(value.startsWith("-") ? [] : [value]), ...(inner ? [inner] : [])].flatMap((candidate) => {
      const arg = { value: candidate, source: candidate };
      const path = candidate.length > MAX_PATH_LENGTH || isStream(arg) ? undefined : pathOf(arg, cwd);
      return path !== undefined && ((changed && !inPlace) || isPlausible(candidate, path)) ? { path, changed } : [];
    });
  });
}

/** "/api/users" in a test filter or a message is no path, since there is no /api. */
function isPlausible(candidate: string, path: string): boolean {
  if (!isAbsolute(candidate)) return !/\s/.test(candidate) || statOf(path) !== undefined;
  const { root } = parse(path);
  return statOf(root + path.slice(root.length).split(/[\\/]/)[0]) !== undefined;
}
