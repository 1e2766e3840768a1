import type { AgentContext, ClientCapabilities, SendRequestOptions } from "@agentclientprotocol/sdk/unstable";
import { abilitiesOf, type Viewer } from "../../translator/abilities.ts";
import { toQuestion, toVerdict } from "../../translator/approvals.ts";
import { toAnswer, toElicitation } from "../../translator/questions.ts";
import { sessionOf, toNotifications } from "../../translator/sessions.ts";
import type { ApprovalRequest, Verdict } from "../domain/approval.ts";
import type { Client } from "../domain/client.ts";
import type { Editor } from "../domain/editor.ts";
import type { ThreadEvent } from "../domain/events.ts";
import type { Question } from "../domain/question.ts";
import type { Thread } from "../session/thread.ts";
import type { Outbox } from "./outbox.ts";

/** The other end of one connection. */
export interface Peer {
  client: AgentContext;
  declared: ClientCapabilities;
  outbox: Outbox;
}

/** One ACP client, as one thread sees it. */
export class Attachment implements Client {
  readonly thread: Thread;
  readonly editor: Editor | undefined;
  readonly #peer: Peer;
  readonly #viewer: Viewer;

  constructor(peer: Peer, thread: Thread) {
    this.thread = thread;
    this.editor = editorOf(peer, thread.id);
    this.#peer = peer;
    this.#viewer = { abilities: abilitiesOf(peer.declared), root: thread.workspace.root };
  }

  emit(event: ThreadEvent): void {
    for (const notification of toNotifications(event, this.#viewer, this.thread.id))
      this.#peer.outbox.post(notification);
  }

  async approve(approval: ApprovalRequest, signal: AbortSignal): Promise<Verdict> {
    const { client, outbox } = this.#peer;
    const sessionId = sessionOf(approval.child, this.#viewer, this.thread.id);
    const { updates, request } = toQuestion(approval, this.#viewer);
    for (const update of updates) outbox.post({ sessionId, update });
    await outbox.flushed();
    signal.throwIfAborted();
    const response = await client.request("session/request_permission", { sessionId, ...request }, until(signal));
    return toVerdict(response, request.options);
  }

  async ask(question: Question, signal: AbortSignal): Promise<string | undefined> {
    const { client, outbox, declared } = this.#peer;
    if (!declared.elicitation?.form) throw new Error("This client shows no forms.");
    await outbox.flushed();
    return toAnswer(await client.request("elicitation/create", toElicitation(question, this.thread.id), until(signal)));
  }
}

function editorOf({ client, declared }: Peer, sessionId: string): Editor | undefined {
  const editor: Editor = {};
  if (declared.fs?.readTextFile) {
    editor.read = async (path, signal) => {
      const response = await client.request("fs/read_text_file", { sessionId, path }, until(signal));
      if (typeof response?.content !== "string") throw new Error("The editor answered a read without any content.");
      return response.content;
    };
  }
  if (declared.fs?.writeTextFile) {
    editor.write = async (path, content, signal) => {
      await client.request("fs/write_text_file", { sessionId, path, content }, until(signal));
    };
  }
  return editor.read || editor.write ? editor : undefined;
}

function until(signal: AbortSignal): SendRequestOptions {
  return { cancellationSignal: signal, stopWaitingOnCancel: true };
}
