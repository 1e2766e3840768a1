import type { ExecuteAction } from "../../domain/action.ts";
import type { Decision } from "../../domain/approval.ts";
import { ask, deny, FULL_ACCESS, quoted } from "../decision.ts";
import type { Policy } from "../files.ts";
import { matchesWildcard } from "../wildcard.ts";

export async function judgeCommand(
  { command }: ExecuteAction,
  _posixShell: boolean,
  { book }: Policy,
): Promise<Decision> {
  const restriction = book.restriction("bash", quoted(command), (pattern) => matchesWildcard(`*${pattern}*`, command));
  if (restriction?.effect === "deny") return restriction;
  if (book.mode === "plan") return deny("Plan mode runs only commands that are known to be read-only.");
  return restriction ?? (book.mode === "full-access" ? FULL_ACCESS : ask("This command may change something."));
}
