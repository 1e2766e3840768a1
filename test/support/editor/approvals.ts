import type { RequestPermissionRequest } from "@agentclientprotocol/sdk";
import { awaitedLater, RpcError } from "./rpc.ts";

/** How long a test may be busy with something else before it calls `nextApproval`. */
const UNCLAIMED_MS = 5_000;
const CANCELLED = { outcome: { outcome: "cancelled" } };

export interface Approval {
  request: RequestPermissionRequest;
  allowOnce(): void;
  allowAlways(): void;
  reject(): void;
  rejectAndStop(): void;
  choose(optionId: string): void;
  /** Answers with any result at all, or with an error if given an `RpcError`. */
  respond(raw: unknown): void;
}

/** One session's permission requests, on their way to the test. */
export class Approvals {
  readonly requests: RequestPermissionRequest[] = [];
  /** Answers each request in the test's place. */
  #standing: ((approval: Approval) => void) | undefined;
  readonly #unanswered = new Set<Approval>();
  readonly #unclaimed = new Map<Approval, NodeJS.Timeout>();
  readonly #waiting: { resolve(approval: Approval): void; reject(error: Error): void }[] = [];
  readonly #report: (problem: string) => void;

  constructor(report: (problem: string) => void) {
    this.#report = report;
  }

  ask(request: RequestPermissionRequest): Promise<unknown> {
    return new Promise((resolve, reject) => {
      const approval = toApproval(request, (raw) => {
        this.#unanswered.delete(approval);
        if (raw instanceof RpcError) reject(raw);
        else resolve(raw);
      });
      this.#unanswered.add(approval);
      const claim = this.#waiting.shift()?.resolve ?? this.#standing;
      if (claim) claim(approval);
      else
        this.#unclaimed.set(
          approval,
          setTimeout(() => this.#giveUp(approval), UNCLAIMED_MS),
        );
    });
  }

  next(): Promise<Approval> {
    const [first] = this.#unclaimed.keys();
    if (first) return Promise.resolve(this.#claim(first));
    return awaitedLater(new Promise((resolve, reject) => this.#waiting.push({ resolve, reject })));
  }

  answerAll(answer: (approval: Approval) => void): void {
    this.#standing = answer;
    for (const approval of this.#unclaimed.keys()) answer(this.#claim(approval));
  }

  cancelAll(): void {
    for (const approval of this.#unanswered) approval.respond(CANCELLED);
  }

  /** No further request can come, so whoever waits for one is told why. */
  noneComing(reason: string): void {
    for (const { reject } of this.#waiting.splice(0)) reject(new Error(`No approval was asked for: ${reason}`));
  }

  close(): void {
    for (const approval of this.#unclaimed.keys()) this.#giveUp(approval);
  }

  #claim(approval: Approval): Approval {
    clearTimeout(this.#unclaimed.get(approval));
    this.#unclaimed.delete(approval);
    return approval;
  }

  #giveUp(approval: Approval): void {
    this.#report(
      `Nobody awaited the approval of "${approval.request.toolCall.title}". Use nextApproval or approveAll.`,
    );
    this.#claim(approval).respond(CANCELLED);
  }
}

function toApproval(request: RequestPermissionRequest, respond: (raw: unknown) => void): Approval {
  const choose = (optionId: string): void => respond({ outcome: { outcome: "selected", optionId } });
  const button = (optionId: string) => (): void => {
    if (!request.options.some((option) => option.optionId === optionId))
      throw new Error(`${optionId} was not offered.`);
    choose(optionId);
  };
  return {
    request,
    respond,
    choose,
    allowOnce: button("allow_once"),
    allowAlways: button("allow_always"),
    reject: button("reject_once"),
    rejectAndStop: button("reject_and_stop"),
  };
}
