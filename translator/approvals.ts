import type { PermissionOption, RequestPermissionRequest, SessionUpdate } from "@agentclientprotocol/sdk/unstable";
import type { ApprovalRequest, Verdict } from "../src/domain/approval.ts";
import { escapeMarkdown } from "../src/domain/markdown.ts";
import { cleanOutput } from "../src/domain/terminal-text.ts";
import { clip, oneLine } from "../src/domain/text.ts";
import type { Viewer } from "./abilities.ts";
import { describedTile, hasTerminal, terminalOutput, textContent } from "./tiles.ts";

const VERDICTS = new Map<string, Verdict>([
  ["allow_once", "once"],
  ["allow_always", "always"],
  ["reject_once", "reject"],
  ["reject_and_stop", "stop"],
]);

export interface Question {
  /** To send first. */
  updates: SessionUpdate[];
  request: Omit<RequestPermissionRequest, "sessionId">;
}

export function toQuestion({ call, action, args, reason, grant }: ApprovalRequest, viewer: Viewer): Question {
  const tile = describedTile(call, action, args, viewer);
  const options: PermissionOption[] = [
    { optionId: "allow_once", kind: "allow_once", name: "Allow once" },
    ...(grant
      ? [
          {
            optionId: "allow_always",
            kind: "allow_always" as const,
            name: `Always allow ${clip(oneLine(grant.covers), 100)}`,
          },
        ]
      : []),
    { optionId: "reject_once", kind: "reject_once", name: "Reject" },
    { optionId: "reject_and_stop", kind: "reject_once", name: "Reject and stop, to say what to do instead" },
  ];
  // Zed hides any text beside a terminal, so there the reason goes into the terminal.
  if (hasTerminal(call, viewer)) {
    return {
      updates: [terminalOutput(call, `\x1b[2m${cleanOutput(reason)}\x1b[0m\n`, "pending")],
      request: { toolCall: tile, options },
    };
  }
  const content = [...(tile.content ?? []), textContent(escapeMarkdown(reason))];
  return { updates: [], request: { toolCall: { ...tile, content }, options } };
}

/** Only an allowing option that we offered is a yes. The SDK does not check responses, so this may be anything. */
export function toVerdict(response: unknown, offered: PermissionOption[]): Verdict {
  const outcome = (response as { outcome?: { outcome?: unknown; optionId?: unknown } } | null)?.outcome;
  const chosen = outcome?.outcome === "selected" && offered.find(({ optionId }) => optionId === outcome.optionId);
  return (chosen && VERDICTS.get(chosen.optionId)) || "reject";
}
