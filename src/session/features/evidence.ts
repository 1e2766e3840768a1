import { log } from "../../audit/log.ts";
import type { ToolOutcome } from "../../domain/tool-call.ts";
import type { CallTrail, Feature, TurnEnd } from "../feature.ts";
import type { Kit } from "../kit.ts";
import { recordOf } from "./evidence-records.ts";

/** Keeps the record of what a thread does. */
export class Evidence implements Feature {
  readonly #kit: Kit;

  constructor(kit: Kit) {
    this.#kit = kit;
  }

  toolEnded(trail: CallTrail, outcome: ToolOutcome): ToolOutcome {
    const { journal, workspace } = this.#kit.thread;
    try {
      journal.note("tool", recordOf(trail, outcome, { root: workspace.root, subAgent: undefined, redact: String }));
    } catch (error) {
      log("warn", "a tool call was left out of its receipt", { error });
    }
    return outcome;
  }

  afterTurn({ stopReason }: TurnEnd): void {
    this.#kit.thread.journal.note("turn-end", { stopReason });
  }
}
