import type { EditAction } from "../../domain/action.ts";
import type { ThreadEvent } from "../../domain/events.ts";

const WHOLE_DIFF_CHARS = 64 * 1024;
const CONTEXT_LINES = 3;

/** What to store of an event so that a replay can show it, or nothing where a message holds it or it is of the moment. */
export function keptForReplay(event: ThreadEvent): ThreadEvent | undefined {
  switch (event.type) {
    case "notice":
    case "plan":
      return event;
    case "compaction":
      return event.status === "in_progress" ? undefined : event;
    case "tool-described":
      return { ...event, args: {}, action: event.action.type === "edit" ? narrowed(event.action) : event.action };
    default:
      return undefined;
  }
}

/** Two copies of a large file for each small edit would soon make a thread too heavy to open. */
function narrowed(action: EditAction): EditAction {
  if (action.before === undefined || action.before.length <= WHOLE_DIFF_CHARS) return action;
  const before = action.before.split("\n");
  const after = action.after.split("\n");
  const shortest = Math.min(before.length, after.length);
  let start = 0;
  while (start < shortest && before[start] === after[start]) start++;
  let end = 0;
  while (start + end < shortest && before.at(-1 - end) === after.at(-1 - end)) end++;
  const around = (lines: string[]): string =>
    lines.slice(Math.max(0, start - CONTEXT_LINES), lines.length - end + CONTEXT_LINES).join("\n");
  return { ...action, before: around(before), after: around(after) };
}
