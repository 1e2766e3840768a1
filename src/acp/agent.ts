import {
  type AgentApp,
  type AgentRequestContext,
  type AgentRequestHandlersByMethod,
  type AgentRequestMethod,
  type AgentRequestParamsByMethod,
  type AgentRequestResponsesByMethod,
  agent,
} from "@agentclientprotocol/sdk/unstable";
import { toConfigOptions } from "../../translator/choices.ts";
import { Failure } from "../domain/failure.ts";
import { loadCatalogue } from "../engine/models/catalogue.ts";
import type { Threads } from "../session/threads.ts";
import { Connection } from "./connection.ts";
import { toRequestError } from "./errors.ts";
import { SIGN_IN_METHOD } from "./handshake.ts";

type Handler<M extends AgentRequestMethod> = (
  connection: Connection,
  params: AgentRequestParamsByMethod[M],
  signal: AbortSignal,
) => AgentRequestResponsesByMethod[M] | Promise<AgentRequestResponsesByMethod[M]>;

/** The protocol's methods, for one connection to the process's threads. */
export function createAgent(threads: Threads): AgentApp {
  const app = agent({ name: "brigade" });
  let connection: Connection;
  app.onConnect(({ client, closed }) => {
    connection = new Connection(client, threads);
    closed.then(() => connection.detachAll());
  });

  function on<M extends AgentRequestMethod>(method: M, handle: Handler<M>): void {
    const handler = async ({
      params,
      signal,
    }: AgentRequestContext<AgentRequestParamsByMethod[M]>): Promise<unknown> => {
      try {
        return await handle(connection, params, signal);
      } catch (error) {
        throw toRequestError(method, error);
      } finally {
        await connection.outbox.flushed();
      }
    };
    app.onRequest(method, handler as AgentRequestHandlersByMethod[M]);
  }

  on("initialize", (connection, params) => connection.initialize(params));
  on("authenticate", async (_, { methodId }) => {
    if (methodId !== SIGN_IN_METHOD) throw new Failure("bad-input", `The only sign-in method is "${SIGN_IN_METHOD}".`);
    // Signing in happens in a terminal. This throws unless it has.
    (await loadCatalogue(threads.home)).best();
    return {};
  });
  on("session/new", async (connection, params) => {
    const thread = await threads.create(params);
    connection.attach(thread);
    return connection.opened(thread);
  });
  on("session/prompt", (connection, params, signal) => connection.prompt(params, signal));
  on("session/set_mode", async (connection, { sessionId, modeId }) => {
    await connection.attachment(sessionId).thread.choose("mode", modeId);
    return {};
  });
  on("session/set_config_option", async (connection, { sessionId, configId, value }) => {
    const { thread } = connection.attachment(sessionId);
    await thread.choose(configId, String(value));
    return { configOptions: toConfigOptions(thread.view) };
  });
  return app.onNotification("session/cancel", ({ params }) => threads.find(params.sessionId)?.jobs.cancelRunning());
}
