import type { Action } from "../domain/action.ts";
import type { ApprovalRequest, Verdict } from "../domain/approval.ts";
import { Queue, untilAborted } from "../domain/async.ts";
import { type Emit, notice } from "../domain/events.ts";
import { messageOf } from "../domain/failure.ts";
import { escapeMarkdown } from "../domain/markdown.ts";
import { clip, didYouMean, listed } from "../domain/text.ts";
import type { ToolCallRef, ToolOutcome } from "../domain/tool-call.ts";
import type { ToolResult, ToolRunner } from "../engine/tool-runner.ts";
import type { Gate } from "../policy/gate.ts";
import { checkArguments } from "../tools/arguments.ts";
import type { DescribedCall, Tool, ToolContext } from "../tools/tool.ts";
import type { Feature, ToolStep } from "./feature.ts";
import { LiveOutput } from "./live-output.ts";

const MAX_SUBJECT_CHARS = 200;

/** For each thread, known by the gate that its runners share: the edits that wait for each file. */
const editQueues = new WeakMap<Gate, Map<string, Queue>>();

export interface GatedToolsOptions {
  tools(): Tool[];
  gate: Gate;
  features: readonly Feature[];
  context(signal: AbortSignal, output: (chunk: string) => void): ToolContext;
  claimCallId(wanted: string): string;
  approve(request: ApprovalRequest, signal: AbortSignal): Promise<Verdict>;
  emit: Emit;
}

/** The path of every tool call: check the arguments, describe, pass the gate, run. */
export class GatedTools implements ToolRunner {
  readonly #options: GatedToolsOptions;

  constructor(options: GatedToolsOptions) {
    this.#options = options;
  }

  identify(name: string, providerId: string): ToolCallRef {
    const tool = this.#find(name);
    return {
      id: this.#options.claimCallId(providerId),
      name,
      kind: tool?.kind ?? "other",
      label: tool?.label ?? (clip(name, 64) || "Tool"),
    };
  }

  subjectOf(name: string, partialArgs: Record<string, unknown>): string | undefined {
    const subject = partialArgs?.[this.#find(name)?.subject ?? ""];
    return typeof subject === "string" ? clip(subject, MAX_SUBJECT_CHARS) : undefined;
  }

  async run(call: ToolCallRef, raw: Record<string, unknown>, signal: AbortSignal): Promise<ToolResult> {
    const { emit } = this.#options;
    const live = new LiveOutput(call, emit);
    const context = this.#options.context(signal, live.push);
    let action: Action | undefined;
    let running = false;
    try {
      const tool = this.#require(call.name);
      const args = checkArguments(tool, raw);
      const carryOut = async (): Promise<ToolResult> => {
        signal.throwIfAborted();
        const described = await untilAborted(Promise.resolve(tool.describe(args, context, call)), signal);
        action = described.action;
        emit({ type: "tool-described", call, action, args });

        const step = { call, args, action, context };
        const refusal = await untilAborted(this.#admit(step), signal);
        if (refusal) return { ...refusal, action };
        running = true;
        emit({ type: "tool-running", call, action });
        return { action, outcome: await untilAborted(this.#perform(described, step), signal) };
      };
      const queue = this.#editQueue(tool, args, context);
      return await (queue ? untilAborted(queue.run(carryOut), signal) : carryOut());
    } catch (error) {
      const cancelled = `The user cancelled the turn ${running ? "while this call ran. It may have run in part." : "before this call ran."}`;
      return { action, outcome: { text: signal.aborted ? cancelled : messageOf(error), failed: true } };
    } finally {
      live.end();
    }
  }

  /** Sub-agents take turns at a file, so that each diff is made, approved and applied against the same text. */
  #editQueue({ kind, subject }: Tool, args: Record<string, unknown>, { files }: ToolContext): Queue | undefined {
    const path = kind === "edit" && subject ? args[subject] : undefined;
    if (typeof path !== "string") return undefined;
    const { gate } = this.#options;
    const { real } = files.target(path);
    const queues = editQueues.get(gate) ?? new Map<string, Queue>();
    const queue = queues.get(real) ?? new Queue();
    editQueues.set(gate, queues.set(real, queue));
    return queue;
  }

  /** Gives the result of a call that may not run, and nothing for one that may. */
  async #admit(step: ToolStep): Promise<ToolResult | undefined> {
    const { call, args, action, context } = step;
    const { gate, approve } = this.#options;
    const decision = await gate.decide(action);
    if (decision.effect === "deny") return refused(decision.reason);
    for (const feature of this.#options.features) await feature.screenTool?.(step);
    if (decision.effect === "allow") return undefined;

    context.signal.throwIfAborted();
    const verdict = await approve(
      { call, args, action, reason: decision.reason, grant: decision.grant },
      context.signal,
    );
    context.signal.throwIfAborted();
    if (verdict === "reject") return failed("The user rejected this call. It did not run, and nothing was changed.");
    if (verdict === "stop") {
      this.#options.emit(notice("info", "Stopped. Say what to do instead."));
      const text = "The user rejected this call and will say what to do instead. Nothing was changed.";
      return { outcome: { text, failed: true, endsTurn: true } };
    }

    if (verdict === "always" && decision.grant) {
      const unsaved = (error: unknown): void =>
        this.#options.emit(notice("warning", `Allowed this once only. ${escapeMarkdown(messageOf(error))}`));
      await gate.grant(decision.grant).catch(unsaved);
    }
    // The mode, or where a link points, may have changed while the question was open.
    const now = await gate.decide(action);
    return now.effect === "deny" ? refused(now.reason) : undefined;
  }

  async #perform(described: DescribedCall, step: ToolStep): Promise<ToolOutcome> {
    for (const feature of this.#options.features) await feature.beforeTool?.(step);
    step.context.signal.throwIfAborted();
    const result = await described.run();
    let outcome = typeof result === "string" ? { text: result } : result;
    for (const feature of this.#options.features) outcome = (await feature.afterTool?.(step, outcome)) ?? outcome;
    return outcome;
  }

  #find(name: string): Tool | undefined {
    return this.#options.tools().find((tool) => tool.name === name);
  }

  #require(name: string): Tool {
    const tool = this.#find(name);
    if (tool) return tool;
    const names = this.#options.tools().map((known) => known.name);
    throw new Error(`There is no tool named "${name}".${didYouMean(name, names)} The tools are ${listed(names)}.`);
  }
}

function failed(text: string): ToolResult {
  return { outcome: { text, failed: true } };
}

function refused(reason: string): ToolResult {
  return failed(`Refused: ${reason} Nothing was changed.`);
}
