import type { Action } from "./action.ts";
import type { Mode } from "./mode.ts";
import type { PromptPart } from "./prompt.ts";
import type { ToolCallRef, ToolOutcome } from "./tool-call.ts";

/** Everything that a thread tells its clients, live or in a replay. Each event carries all that is needed to draw it. */
export type ThreadEvent =
  | { type: "prompt"; parts: PromptPart[] }
  | { type: "text"; text: string }
  | { type: "thought"; text: string }
  | ToolEvent
  | { type: "usage"; used: number; size: number; costUsd?: number }
  | Notice
  | { type: "compaction"; id: string; status: CompactionStatus; text: string }
  | { type: "plan"; entries: PlanEntry[] }
  | { type: "choices"; choices: ChoicesView; modeChanged: boolean }
  | { type: "commands"; commands: CommandSummary[] }
  | { type: "title"; title: string };

export type ToolEvent = { call: ToolCallRef } & (
  | { type: "tool-started" }
  | { type: "tool-previewed" }
  | { type: "tool-described"; action: Action; args: Record<string, unknown> }
  | { type: "tool-running"; action: Action }
  /** `chunk` is new since the last such event; `recent` is the end of all the output so far. */
  | { type: "tool-output"; chunk: string; recent: string }
  | { type: "tool-ended"; action?: Action; outcome: ToolOutcome }
);

/** Brigade's own words, in Markdown. The model never sees them. */
export interface Notice {
  type: "notice";
  severity: "info" | "warning" | "error";
  text: string;
}

export type Emit = (event: ThreadEvent) => void;

export type StopReason = "end_turn" | "max_tokens" | "max_turn_requests" | "refusal" | "cancelled";

export type CompactionStatus = "in_progress" | "completed" | "failed" | "cancelled";

export interface PlanEntry {
  content: string;
  status: "pending" | "in_progress" | "completed";
}

export interface ChoicesView {
  mode: Mode;
  model: string;
  models: { reference: string; name: string; provider: string }[];
  thinking: string;
  thinkingLevels: string[];
}

export interface CommandSummary {
  name: string;
  description: string;
  /** What to type after the name. */
  hint?: string;
}

export function notice(severity: Notice["severity"], text: string): Notice {
  return { type: "notice", severity, text };
}
