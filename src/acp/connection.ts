import type {
  AgentContext,
  ClientCapabilities,
  InitializeRequest,
  InitializeResponse,
  LoadSessionRequest,
  LoadSessionResponse,
  NewSessionResponse,
  PromptRequest,
  PromptResponse,
  ResumeSessionRequest,
} from "@agentclientprotocol/sdk/unstable";
import { toConfigOptions, toModes } from "../../translator/choices.ts";
import { toPromptParts } from "../../translator/prompt.ts";
import { log } from "../audit/log.ts";
import { submit } from "../commands/dispatch.ts";
import { Failure } from "../domain/failure.ts";
import { clip } from "../domain/text.ts";
import type { Thread } from "../session/thread.ts";
import type { Threads } from "../session/threads.ts";
import { Attachment, type Peer } from "./attachment.ts";
import { handshake } from "./handshake.ts";
import { Outbox } from "./outbox.ts";
import { toThreadRequest } from "./thread-request.ts";

/** One client's side of the agent: what it declared, and the threads that it is attached to. */
export class Connection implements Peer {
  readonly client: AgentContext;
  readonly outbox: Outbox;
  declared: ClientCapabilities = {};
  readonly #threads: Threads;
  readonly #attachments = new Map<string, Attachment>();

  constructor(client: AgentContext, threads: Threads) {
    this.client = client;
    this.outbox = new Outbox(client);
    this.#threads = threads;
  }

  initialize({ clientCapabilities = {} }: InitializeRequest): InitializeResponse {
    this.declared = clientCapabilities;
    return handshake(clientCapabilities, this.#threads.home);
  }

  #attach(thread: Thread): Attachment {
    this.detach(thread.id);
    const attachment = new Attachment(this, thread);
    this.#attachments.set(thread.id, attachment);
    thread.audience.attach(attachment);
    return attachment;
  }

  detach(sessionId: string): void {
    const attachment = this.#attachments.get(sessionId);
    attachment?.thread.audience.detach(attachment);
    this.#attachments.delete(sessionId);
  }

  detachAll(): void {
    for (const sessionId of this.#attachments.keys()) this.detach(sessionId);
  }

  /** Attaches to a thread that a request has opened, and gives the answer. Must be the handler's last act. */
  async open(thread: Thread, history: "replay" | "skip" = "skip"): Promise<NewSessionResponse> {
    const replayOf = history === "replay" ? (await import("../session/store/replay.ts")).replayOf : undefined;
    const attachment = this.#attach(thread);
    for (const event of replayOf?.(thread.journal.branch, thread.jobs.busy) ?? []) attachment.emit(event);
    await this.outbox.flushed();
    // Zed drops commands that arrive before the response, and this is the first moment after it.
    setImmediate(() => {
      warmUp(thread).catch((error: unknown) => log("error", "a thread did not warm up", { error }));
    });
    const { view } = thread;
    return { sessionId: thread.id, modes: toModes(view), configOptions: toConfigOptions(view) };
  }

  async reopen(
    params: LoadSessionRequest | ResumeSessionRequest,
    history: "replay" | "skip",
  ): Promise<LoadSessionResponse> {
    const request = toThreadRequest(params);
    const own = this.#attachments.get(params.sessionId);
    this.detach(params.sessionId);
    const thread = await this.#threads.load(params.sessionId, request).catch((error: unknown) => {
      if (own) this.#attach(own.thread);
      throw error;
    });
    const { sessionId: _, ...response } = await this.open(thread, history);
    return response;
  }

  /** The thread itself closes with its last client. */
  async close(sessionId: string): Promise<void> {
    if (this.attachment(sessionId).thread.audience.size === 1) await this.#threads.close(sessionId);
    this.detach(sessionId);
  }

  async prompt({ sessionId, prompt }: PromptRequest, withdrawn: AbortSignal): Promise<PromptResponse> {
    const from = this.attachment(sessionId);
    return { stopReason: await submit(from.thread, { parts: toPromptParts(prompt), from, withdrawn }) };
  }

  attachment(sessionId: string): Attachment {
    const attachment = this.#attachments.get(sessionId);
    if (attachment) return attachment;
    throw new Failure(
      "unknown-thread",
      `No open thread has the id "${clip(sessionId, 80)}". Load it, or start a new one.`,
    );
  }
}

async function warmUp(thread: Thread): Promise<void> {
  const kit = await thread.kit();
  await (await import("../commands/catalogue.ts")).announceCommands(kit);
  if (thread.journal.started) kit.reportUsage();
  kit.warmUp();
}
