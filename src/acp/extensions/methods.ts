import type { Threads } from "../../session/threads.ts";

/**
 * The `_brigade/…` requests, by their whole method name. Loaded on the first one.
 * `params` is unchecked. A `Failure` reaches the client with its message.
 */
export const EXTENSIONS: Record<string, (params: unknown, threads: Threads) => Promise<unknown>> = {};
