import type { IncomingMessage } from "node:http";

export interface RawResponse {
  status: number;
  headers: Headers;
  body: AsyncIterable<Uint8Array> | Iterable<Uint8Array>;
}

export interface TextRequest extends RequestInit {
  body: string;
  signal: AbortSignal;
}

/**
 * Sends a model request with `node:http`. Node's own `fetch` parses HTTP in WebAssembly, and optimising that code
 * adds about 30 MB to the process.
 */
export async function sendOverHttp(url: URL, init: TextRequest): Promise<RawResponse> {
  const { request } = url.protocol === "https:" ? await import("node:https") : await import("node:http");
  const body = Buffer.from(init.body);
  const headers = { ...Object.fromEntries(new Headers(init.headers)), "content-length": body.length };
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    request(url, { method: init.method, headers, signal: init.signal }, resolve).on("error", reject).end(body);
  });
  const received = new Headers();
  for (const [name, value] of Object.entries(response.headers)) received.set(name, String(value));
  return { status: response.statusCode ?? 500, headers: received, body: response };
}
