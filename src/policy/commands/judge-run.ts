import type { Decision } from "../../domain/approval.ts";
import { allow, ask, deny, quoted } from "../decision.ts";
import { guardEdit, guardRead, judgeListing, judgeRead, onlyRulesApply, type Policy } from "../files.ts";
import { allowsCommand, commandText, grantFor, mayRestrictCommand, restrictsCommand } from "./command-rules.ts";
import { isStream, namedPaths, pathOf } from "./named-paths.ts";
import { readingOf } from "./read-only.ts";
import { type Arg, type Folder, type RunStep, systemProgram } from "./steps.ts";

export const READ_ONLY: Decision = allow("The command only reads.");

export interface Findings {
  decisions: Decision[];
  /** Checks that start a program of their own, so they wait until nothing else refuses the command. */
  later?: () => Promise<Decision[]>;
}

export function judgeRun(step: RunStep, policy: Policy): Findings {
  const {
    args: [program, ...args],
    cwd,
  } = step;
  const decisions = restrictions(step, policy);
  if (step.onlyRestricted) return { decisions };
  const reading =
    cwd === undefined
      ? undefined
      : readingOf(systemProgram(program?.value ?? ""), { args, cwd, piped: step.input === "pipe" });
  if (!reading || step.assignments.length > 0) decisions.push(...judgeChanging(step, policy));
  if (!reading) return { decisions };
  const contents = reading.fromHistory ? { ...policy, confined: false } : policy;
  decisions.push(
    ...(reading.files ?? []).flatMap((file) => judgeArgument(file, cwd, contents, judgeRead)),
    ...(reading.names ?? []).flatMap((name) => judgeArgument(name, cwd, policy, judgeListing)),
  );
  const later = async (): Promise<Decision[]> => {
    const sweep = needsSweep(contents) ? reading.sweep : undefined;
    const hazard = sweep || !onlyRulesApply(policy) ? await reading.hazard?.() : undefined;
    if (!hazard) return sweep ? judgeSweep(await sweep(), step, contents) : [];
    // A listing would start the same program.
    const unlisted = ask(`${hazard} So the files that ${quoted(commandText(step))} would print were not listed.`);
    return [...(sweep ? [unlisted] : []), ...judgeChanging(step, policy, hazard)];
  };
  return { decisions, later };
}

/** The objection to reading a path that the command names, if there is one. */
export function judgeArgument(arg: Arg, cwd: Folder, policy: Policy, judge: typeof judgeRead): Decision[] {
  // What a process substitution reads is judged as a command of its own.
  if (isStream(arg) || (arg.value === undefined && /^<\([^()]*\)$/.test(arg.source))) return [];
  const path = pathOf(arg, cwd);
  if (path === undefined)
    return onlyRulesApply(policy)
      ? []
      : [ask(`Which file ${quoted(arg.source)} means is known only when the command runs.`)];
  const decision = judge(policy.places.locate(path), policy);
  return decision.effect === "allow" ? [] : [decision];
}

function restrictions(step: RunStep, { book }: Policy): Decision[] {
  const subject = quoted(commandText(step));
  const restriction = book.restriction("bash", subject, restrictsCommand(step));
  if (restriction) return [restriction];
  const mayMatch = mayRestrictCommand(step);
  const rule =
    book.find("deny", "bash", mayMatch) ??
    (book.mode === "full-access" ? undefined : book.find("ask", "bash", mayMatch));
  return rule ? [ask(`Once expanded, ${subject} may fall under the rule ${quoted(rule.text)}.`)] : [];
}

function judgeChanging(step: RunStep, policy: Policy, hazard?: string): Decision[] {
  const { book, places } = policy;
  const subject = quoted(commandText(step));
  if (book.mode === "plan")
    return [
      deny(
        `Plan mode runs only read-only commands, and ${subject} is not known to be one.${hazard ? ` ${hazard}` : ""}`,
      ),
    ];

  const named = namedPaths(step).map(({ path, changed }) => ({ place: places.locate(path), changed }));
  const objections = named.flatMap(({ place, changed }) => (changed ? guardEdit : guardRead)(place, policy) ?? []);
  if (onlyRulesApply(policy)) return objections;
  if (step.cwd === undefined || !places.inWorkspace(places.locate(step.cwd))) {
    return [...objections, ask(`${subject} may run outside the workspace.`)];
  }

  // A rule with a wildcard was not written with paths outside the workspace in mind. One that spells them out was.
  const outside = named.find(
    ({ place, changed }) =>
      !places.inWorkspace(place) &&
      !(changed ? book.allowance("edit", places.matcher(place)) : judgeRead(place, policy).effect === "allow"),
  );
  const exactly = outside !== undefined;
  const covers = allowsCommand(step, exactly);
  const rule = book.rules("allow", "bash").find(({ pattern = "*" }) => covers(pattern));
  if (rule) return [...objections, allow(`The rule ${quoted(rule.text)} allows it.`)];
  const reason = outside
    ? `${places.name(outside.place)} is outside the workspace.`
    : (hazard ?? `${subject} is not known to be read-only.`);
  return [...objections, ask(reason, grantFor(step, exactly))];
}

function needsSweep({ book, confined }: Policy): boolean {
  if (confined) return book.rules("ask", "read").length > 0;
  return book.mode !== "full-access" || book.rules("deny", "read").length > 0;
}

async function judgeSweep(paths: string[] | undefined, step: RunStep, policy: Policy): Promise<Decision[]> {
  const { places } = policy;
  const subject = quoted(commandText(step));
  if (!paths) return [ask(`The files that ${subject} would print could not be listed.`)];
  let question: Decision | undefined;
  for (const [index, path] of [...new Set(paths)].entries()) {
    // Lets a cancel and other threads through.
    if (index % 500 === 499) await new Promise(setImmediate);
    const place = places.locate(path);
    const { effect } = (place.real === place.spelled ? guardRead : judgeRead)(place, policy) ?? READ_ONLY;
    if (effect === "deny") return [deny(`${subject} would print ${places.name(place)}, which a deny rule forbids.`)];
    if (effect === "ask") question ??= ask(`${subject} would print ${places.name(place)}, which needs approval.`);
  }
  return question ? [question] : [];
}
