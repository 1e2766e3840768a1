import { bash } from "./bash.ts";
import { edit } from "./edit.ts";
import { find } from "./find.ts";
import { grep } from "./grep.ts";
import { job } from "./job.ts";
import { ls } from "./ls.ts";
import { read } from "./read.ts";
import type { Tool } from "./tool.ts";
import { write } from "./write.ts";

/** The tools that need nothing beyond a `ToolContext`. The others come with their feature. */
export const BUILT_IN_TOOLS: readonly Tool[] = [read, write, edit, bash, job, grep, find, ls];
