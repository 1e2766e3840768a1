import { SPAWN_ONE } from "../domain/crew.ts";
import { clip, didYouMean, listed } from "../domain/text.ts";
import type { NamedAgent } from "./agents.ts";

/** Claude Code's names, where they differ by more than case. */
const ALIASES = new Map([
  ["glob", "find"],
  ["multiedit", "edit"],
  ["bashoutput", "job"],
  ["killbash", "job"],
  ["killshell", "job"],
  ["webfetch", "fetch_url"],
  ["websearch", "web_search"],
  ["task", SPAWN_ONE],
  ["todowrite", "update_plan"],
  ["askuserquestion", "ask_user"],
  ["exitplanmode", "exit_plan_mode"],
]);

export interface Narrowing {
  /** What the parent may hand on. */
  offered: string[];
  /** Every tool of the thread. */
  known: string[];
  agent?: NamedAgent;
  asked?: string[];
}

/** The names of a child's tools: never more than is offered. Throws for a name that cannot be honoured. */
export function narrowTools({ offered, known, agent, asked }: Narrowing): string[] {
  const allowed = agent?.tools ? ofAgent(agent.name, agent.tools, offered, known) : offered;
  if (!asked) return allowed;
  const wanted = asked.map((written) => {
    const name = canonical(written, known);
    if (allowed.includes(name)) return name;
    throw new Error(`This sub-agent cannot have the tool ${choices(written, allowed)}`);
  });
  return allowed.filter((name) => wanted.includes(name));
}

/** A file is written for every depth and every thread, so a real tool that is not on offer here is only left out. */
function ofAgent(agent: string, tools: string[], offered: string[], known: string[]): string[] {
  const real = [...known, ...ALIASES.values()];
  const wanted = tools.map((written) => {
    const name = canonical(written, real);
    if (real.includes(name)) return name;
    throw new Error(`The file of the agent "${agent}" names the unknown tool ${choices(written, offered)}`);
  });
  return offered.filter((name) => wanted.includes(name));
}

function canonical(written: string, known: string[]): string {
  if (known.includes(written)) return written;
  const lower = written.trim().toLowerCase();
  return known.find((name) => name.toLowerCase() === lower) ?? ALIASES.get(lower) ?? written;
}

function choices(written: string, names: string[]): string {
  return `"${clip(written, 80)}".${didYouMean(written, names)} It may have ${listed(names) || "none"}.`;
}
