import type { ExecuteAction } from "../../domain/action.ts";
import type { Decision } from "../../domain/approval.ts";
import { ask, deny, FULL_ACCESS, quoted, strictest } from "../decision.ts";
import { guardEdit, judgeListing, judgeRead, type Policy } from "../files.ts";
import type { RuleBook } from "../rules.ts";
import { restrictsText } from "./command-rules.ts";
import { type Findings, judgeArgument, judgeRun, READ_ONLY } from "./judge-run.ts";
import { isStream, pathOf } from "./named-paths.ts";
import { stepsOf } from "./parse.ts";
import type { Arg, Folder, Step } from "./steps.ts";
import { isHarmlessToShow } from "./variables.ts";

const POWERSHELL: Step = { kind: "unclear", why: "is for PowerShell, which is not analysed", hides: true };

export async function judgeCommand(
  { command, cwd }: ExecuteAction,
  posixShell: boolean,
  policy: Policy,
): Promise<Decision> {
  const { book } = policy;
  const steps = posixShell ? stepsOf(command, cwd) : [POWERSHELL];
  const findings = steps.map(
    (step): Findings => (step.kind === "run" ? judgeRun(step, policy) : { decisions: judgeStep(step, policy) }),
  );
  const decisions = findings.flatMap((finding) => finding.decisions);

  // A rule may span parts, as "curl * | sh" does, and text that was not understood may still show what it runs.
  const pieces = steps.some((step) => step.kind === "unclear" && step.hides) ? command.split(/[\n;|&(){}`"']/) : [];
  const texts = [command, ...pieces].map((text) => text.trim().replace(/\s+/g, " "));
  const whole = book.restriction("bash", quoted(command), (pattern) =>
    texts.some((text) => restrictsText(pattern, text)),
  );
  if (whole) decisions.push(whole);

  for (const { later } of findings) {
    if (later && !decisions.some(({ effect }) => effect === "deny")) decisions.push(...(await later()));
  }
  return strictest(decisions, book.mode === "full-access" ? FULL_ACCESS : READ_ONLY);
}

function judgeStep(step: Exclude<Step, { kind: "run" }>, policy: Policy): Decision[] {
  switch (step.kind) {
    case "read":
      return judgeArgument(step.target, step.cwd, policy, judgeRead);
    case "mention":
      return judgeArgument(step.target, step.cwd, policy, judgeListing);
    case "write":
      return judgeRedirection(step.target, step.cwd, policy);
    case "variable":
      return policy.book.mode === "full-access" || isHarmlessToShow(step.name)
        ? []
        : [ask(`The variable ${quoted(step.name)} may hold a secret.`)];
    case "unclear":
      return judgeUnclear(step.why, step.hides, policy.book);
  }
}

/** No rule covers it, not even one for edits: an edit shows its diff and can be undone, and this can do neither. */
function judgeRedirection(target: Arg, cwd: Folder, policy: Policy): Decision[] {
  if (isStream(target) && target.value !== "/dev/stdin") return [];
  const { book, places } = policy;
  const path = pathOf(target, cwd);
  const guarded = path === undefined ? undefined : guardEdit(places.locate(path), policy);
  return guarded ? [guarded] : judgeUnclear(`writes to ${quoted(target.value ?? target.source)}`, false, book);
}

function judgeUnclear(why: string, hides: boolean, book: RuleBook): Decision[] {
  if (book.mode === "plan") return [deny(`Plan mode runs only read-only commands, and this one ${why}.`)];
  if (book.mode !== "full-access") return [ask(`The command ${why}.`)];
  const hasDenyRules = (["bash", "read", "edit"] as const).some((tool) => book.rules("deny", tool).length > 0);
  return hides && hasDenyRules ? [ask(`The command ${why}, so the deny rules cannot be checked.`)] : [];
}
