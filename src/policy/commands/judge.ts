import type { ExecuteAction } from "../../domain/action.ts";
import type { Decision } from "../../domain/approval.ts";
import { allow, ask, deny, FULL_ACCESS, quoted, strictest } from "../decision.ts";
import { guardEdit, judgeListing, judgeRead, onlyRulesApply, type Policy } from "../files.ts";
import { restrictsText } from "./command-rules.ts";
import { type Findings, judgeArgument, judgeRun, READ_ONLY } from "./judge-run.ts";
import { isStream, pathOf } from "./named-paths.ts";
import { stepsOf } from "./parse.ts";
import type { Arg, Folder, Step } from "./steps.ts";
import { isHarmlessToShow } from "./variables.ts";

const POWERSHELL: Step = { kind: "unclear", why: "is for PowerShell, which is not analysed", hides: true };

const SANDBOXED = allow("Auto mode runs it in the sandbox.");

export async function judgeCommand(action: ExecuteAction, posixShell: boolean, policy: Policy): Promise<Decision> {
  const { sandbox } = action;
  const { mode } = policy.book;
  const confined = mode === "auto" && sandbox === "inside";
  const decision = await judgeParts(action, posixShell, { ...policy, confined });
  if (decision.effect === "deny" || mode === "full-access") return decision;
  if (sandbox === "leaving") {
    const besides = decision.effect === "ask" ? ` ${decision.reason}` : "";
    return ask(`The command would run outside the sandbox, with your account's full access.${besides}`);
  }
  if (decision.effect === "allow") return confined ? SANDBOXED : decision;
  return sandbox === "unavailable" ? ask(`No sandbox works here. ${decision.reason}`, decision.grant) : decision;
}

async function judgeParts({ command, cwd }: ExecuteAction, posixShell: boolean, policy: Policy): Promise<Decision> {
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
      return onlyRulesApply(policy) || isHarmlessToShow(step.name)
        ? []
        : [ask(`The variable ${quoted(step.name)} may hold a secret.`)];
    case "unclear":
      return judgeUnclear(step.why, step.hides, policy);
  }
}

/** No rule covers it, not even one for edits: an edit shows its diff and can be undone, and this can do neither. */
function judgeRedirection(target: Arg, cwd: Folder, policy: Policy): Decision[] {
  if (isStream(target) && target.value !== "/dev/stdin") return [];
  const { places } = policy;
  const path = pathOf(target, cwd);
  const guarded = path === undefined ? undefined : guardEdit(places.locate(path), policy);
  return guarded ? [guarded] : judgeUnclear(`writes to ${quoted(target.value ?? target.source)}`, false, policy);
}

function judgeUnclear(why: string, hides: boolean, policy: Policy): Decision[] {
  const { book, confined } = policy;
  if (book.mode === "plan") return [deny(`Plan mode runs only read-only commands, and this one ${why}.`)];
  if (!onlyRulesApply(policy)) return [ask(`The command ${why}.`)];
  // The sandbox keeps the deny rules on paths by itself.
  const unchecked = confined
    ? [...book.rules("deny", "bash"), ...book.rules("ask", "bash")]
    : (["bash", "read", "edit"] as const).flatMap((tool) => book.rules("deny", tool));
  return hides && unchecked.length > 0 ? [ask(`The command ${why}, so the rules cannot be checked.`)] : [];
}
