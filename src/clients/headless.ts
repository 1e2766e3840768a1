import {
  type AgentApp,
  type ClientContext,
  client,
  type RequestPermissionRequest,
  type SessionUpdate,
  type StopReason,
} from "@agentclientprotocol/sdk/unstable";
import { VERSION } from "../config/version.ts";

export interface Task {
  cwd: string;
  prompt: string;
  /** A thread's id, or `true` for this folder's newest. */
  resume?: string | true;
  /** Config options by id, such as the mode. */
  options?: Record<string, string | undefined>;
}

export interface Onlooker {
  opened?(sessionId: string): void;
  update(update: SessionUpdate): void;
  /** Gives an option's id. */
  decide(request: RequestPermissionRequest): string;
}

/** Runs one task on an agent in this process, as an ACP client with no editor. */
export function runTask(agent: AgentApp, task: Task, onlooker: Onlooker, signal?: AbortSignal): Promise<StopReason> {
  return client({ name: "brigade-headless" })
    .onNotification("session/update", ({ params }) => onlooker.update(params.update))
    .onRequest("session/request_permission", ({ params }) => ({
      outcome: { outcome: "selected", optionId: onlooker.decide(params) },
    }))
    .connectWith(agent, async (connection) => {
      await connection.request("initialize", {
        protocolVersion: 1,
        clientInfo: { name: "brigade-headless", version: VERSION },
        clientCapabilities: { session: { notices: {}, compaction: {} } },
      });
      const sessionId = await openThread(connection, task);
      onlooker.opened?.(sessionId);
      for (const [configId, value] of Object.entries(task.options ?? {})) {
        if (value !== undefined) await connection.request("session/set_config_option", { sessionId, configId, value });
      }
      if (signal?.aborted) return "cancelled";
      const turn = connection.request("session/prompt", { sessionId, prompt: [{ type: "text", text: task.prompt }] });
      signal?.addEventListener("abort", () => connection.notify("session/cancel", { sessionId }).catch(() => {}));
      return (await turn).stopReason;
    });
}

async function openThread(connection: ClientContext, { cwd, resume }: Task): Promise<string> {
  if (!resume) return (await connection.request("session/new", { cwd, mcpServers: [] })).sessionId;
  const sessionId =
    resume === true ? (await connection.request("session/list", { cwd })).sessions[0]?.sessionId : resume;
  if (!sessionId) throw new Error("This folder has no thread to resume.");
  await connection.request("session/resume", { sessionId, cwd, mcpServers: [] });
  return sessionId;
}
