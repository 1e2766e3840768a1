import type { Arg } from "./steps.ts";

/** What a command that changes nothing will read. */
export interface Reading {
  /** Files whose contents it may print. */
  files?: Arg[];
  /** Paths of which it tells only names, sizes and dates. */
  names?: Arg[];
  /** Finds the files that it prints without naming them, as absolute paths. Gives `undefined` if it cannot. */
  sweep?: () => Promise<string[] | undefined>;
  /** It prints files from a repository's history, where no sandbox can hide them. */
  fromHistory?: boolean;
  /** Finds out whether it may start a program after all, and gives the reason as a sentence. */
  hazard?: () => Promise<string | undefined>;
}

export interface Invocation {
  /** Without the program. */
  args: Arg[];
  cwd: string;
  /** Its input is another command's output. */
  piped: boolean;
}

/** Gives `undefined` unless the program, with these arguments, is known to change nothing. */
export type Reader = (invocation: Invocation) => Reading | undefined;
