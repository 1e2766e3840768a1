import type { Decision, Grant } from "../domain/approval.ts";
import { clip, listed, oneLine } from "../domain/text.ts";

const MAX_LABEL_CHARS = 100;

export function allow(reason: string): Decision {
  return { effect: "allow", reason };
}

export function ask(reason: string, grant?: Grant): Decision {
  return grant ? { effect: "ask", reason, grant } : { effect: "ask", reason };
}

export function deny(reason: string): Decision {
  return { effect: "deny", reason };
}

export const FULL_ACCESS: Decision = allow("Full access mode allows it.");

/** The strictest wins. "Always" is offered only when its rules would settle every question. */
export function strictest(decisions: readonly Decision[], otherwise: Decision): Decision {
  const refusal = decisions.find(({ effect }) => effect === "deny");
  if (refusal) return refusal;
  const questions = decisions.filter((decision) => decision.effect === "ask");
  const [first] = questions;
  if (!first) return decisions[0] ?? otherwise;
  const unsettled = questions.find(({ grant }) => !grant);
  if (unsettled) return unsettled;
  const grants = questions.flatMap(({ grant }) => grant ?? []);
  const covers = [...new Set(grants.map((grant) => grant.covers))];
  const rules = [...new Set(grants.flatMap((grant) => grant.rules))];
  // A button has room to name only a few things, and must name all that it grants.
  const fits = covers.length === 1 || (covers.length <= 3 && listed(covers).length <= MAX_LABEL_CHARS);
  return ask(first.reason, fits ? { covers: listed(covers), rules } : undefined);
}

/** Someone else's text, made fit to stand in a one-line reason. */
export function quoted(text: string): string {
  return `"${clip(oneLine(text), 80)}"`;
}
