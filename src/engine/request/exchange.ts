import { AsyncLocalStorage } from "node:async_hooks";
import { EventStreamReader } from "./event-stream.ts";
import { type RawResponse, sendOverHttp } from "./http-fetch.ts";
import { honourProxy } from "./proxy.ts";
import { WIRE_FORMATS } from "./wire-formats.ts";

const current = new AsyncLocalStorage<Exchange>();
const platformFetch = globalThis.fetch;

// Pi offers no way to hand its providers a `fetch`, and tells neither a failure's status nor its headers.
globalThis.fetch = (input, init) => current.getStore()?.fetch(input, init) ?? platformFetch(input, init);

/** What happened on the wire during one request to a provider. */
export class Exchange {
  status: number | undefined;
  headers: Headers | undefined;
  networkError: unknown;
  events: EventStreamReader | undefined;
  /** Aborts when a failure needs no more from Pi: the provider has gone silent. */
  readonly #stall = new AbortController();
  readonly #timer: NodeJS.Timeout;
  readonly #api: string;
  readonly signal: AbortSignal;

  constructor(api: string, stallMs: number, cancel: AbortSignal) {
    this.#api = api;
    this.#timer = setTimeout(() => this.#stall.abort(), stallMs);
    this.signal = AbortSignal.any([cancel, this.#stall.signal]);
  }

  get stalled(): boolean {
    return this.#stall.signal.aborted;
  }

  /** Runs `start`, and watches the requests that it leads to. */
  watch<T>(start: () => T): T {
    return current.run(this, start);
  }

  heardFromProvider(): void {
    this.#timer.refresh();
  }

  end(): void {
    clearTimeout(this.#timer);
  }

  async fetch(input: string | URL | Request, init: RequestInit = {}): Promise<Response> {
    const response = await this.#send(input, init).catch((error: unknown) => {
      this.networkError = error;
      throw error;
    });
    const { status, headers } = response;
    this.status = status;
    this.headers = headers;
    const format = status === 200 ? WIRE_FORMATS[this.#api] : undefined;
    this.events = format && new EventStreamReader(format);
    const bodiless = [204, 205, 304].includes(status);
    return new Response(bodiless ? null : ReadableStream.from(this.#relay(response.body)), { status, headers });
  }

  async #send(input: string | URL | Request, init: RequestInit): Promise<RawResponse> {
    const { body } = init;
    const signal = init.signal ? AbortSignal.any([init.signal, this.signal]) : this.signal;
    const proxied = await honourProxy();
    if (!proxied && typeof body === "string" && !(input instanceof Request)) {
      const response = await sendOverHttp(new URL(input), { ...init, body, signal });
      const redirected = response.status >= 300 && response.status < 400;
      if (!redirected) return response;
    }
    const response = await platformFetch(input, { ...init, signal });
    return { status: response.status, headers: response.headers, body: response.body ?? [] };
  }

  async *#relay(body: RawResponse["body"]): AsyncGenerator<Uint8Array> {
    try {
      for await (const bytes of body) {
        this.heardFromProvider();
        const passed = this.events ? Buffer.from(this.events.push(bytes)) : bytes;
        if (passed.length > 0) yield passed;
      }
    } catch (error) {
      // A connection that drops after the last event has cost nothing.
      if (!this.events?.ended) {
        this.networkError = error;
        throw error;
      }
    }
    if (this.events) yield Buffer.from(this.events.finish());
  }
}
