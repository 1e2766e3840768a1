import type { AnyMessage } from "@agentclientprotocol/sdk/unstable";
import { isObject } from "../domain/json.ts";

const OPENS_A_SESSION = ["session/new", "session/load", "session/resume", "session/fork"];

/** Hand-written clients leave out lists that the schema requires. An absent list can only mean an empty one. */
export function withMissingLists(message: AnyMessage): AnyMessage {
  if (!("method" in message) || !OPENS_A_SESSION.includes(message.method) || !isObject(message.params)) return message;
  const servers = message.params.mcpServers ?? [];
  const mcpServers = Array.isArray(servers) ? servers.map(withServerLists) : servers;
  return { ...message, params: { ...message.params, mcpServers } };
}

function withServerLists(server: unknown): unknown {
  if (!isObject(server)) return server;
  return "url" in server ? { headers: [], ...server } : { args: [], env: [], ...server };
}
