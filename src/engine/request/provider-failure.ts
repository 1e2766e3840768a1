import { type AssistantMessage, isContextOverflow } from "@mariozechner/pi-ai";
import { Failure, messageOf } from "../../domain/failure.ts";
import { clip, oneLine } from "../../domain/text.ts";
import { type AnyModel, providerName, signInHint } from "../models/catalogue.ts";
import type { Exchange } from "./exchange.ts";

/** `passing` may go away by itself; `too-long` and `rejected` are about what the request held. */
export type Trouble = "passing" | "too-long" | "rejected" | "sign-in" | "lasting";

export class ProviderFailure extends Failure {
  readonly trouble: Trouble;
  readonly retryAfterMs: number | undefined;

  constructor(trouble: Trouble, message: string, retryAfterMs?: number) {
    super(trouble === "sign-in" ? "sign-in" : "failed", message);
    this.trouble = trouble;
    this.retryAfterMs = retryAfterMs;
  }
}

const PASSING =
  /overload|rate.?limit|too many requests|throttl|unavailable|internal.?(server.?)?error|server.?error|api_error|timed? ?out|terminated|socket|network|connection|try again|message_stop/i;
const OUT_OF_CREDIT = /insufficient_quota|credit balance|billing/i;
const BAD_KEY = /api.?key.{0,20}(invalid|not valid|expired)|(invalid|incorrect).{0,10}api.?key|authentication_error/i;

/** Why a request failed, or `undefined` if it did not. */
export function diagnose(model: AnyModel, message: AssistantMessage, exchange: Exchange): ProviderFailure | undefined {
  const provider = providerName(model.provider);
  if (exchange.stalled) return new ProviderFailure("passing", `${provider} stopped sending in mid-request.`);
  if (exchange.networkError) {
    const what = exchange.status
      ? `The connection to ${provider} dropped`
      : `${provider} cannot be reached at ${originOf(model)}`;
    return new ProviderFailure("passing", `${what} (${rootCause(exchange.networkError)}).`);
  }
  const failed = message.stopReason === "error" || message.stopReason === "aborted";
  if (!failed) {
    const cutShort = exchange.events && !exchange.events.ended;
    return cutShort
      ? new ProviderFailure("passing", `${provider} closed the stream before the answer ended.`)
      : undefined;
  }

  const raw = message.errorMessage ?? "";
  const status = exchange.status && exchange.status >= 400 ? exchange.status : undefined;
  const trouble = troubleOf(status, raw, isContextOverflow(message));
  const said = `${status ? ` (${status})` : ""}: ${reasonIn(raw)}`;
  if (trouble === "sign-in") {
    return new ProviderFailure(trouble, `${provider} refused the credentials${said} ${signInHint(model.provider)}`);
  }
  return new ProviderFailure(trouble, `${provider} failed${said}`, retryAfterMs(exchange.headers));
}

function troubleOf(status: number | undefined, text: string, overflow: boolean): Trouble {
  if (status === 401 || BAD_KEY.test(text)) return "sign-in";
  if (OUT_OF_CREDIT.test(text)) return "lasting";
  if (status === 429) return "passing";
  if (overflow || status === 413) return "too-long";
  if (status === undefined) return PASSING.test(text) ? "passing" : "lasting";
  if (status === 403) return "sign-in";
  if (status >= 500 || status === 408 || status === 409) return "passing";
  return status === 400 || status === 422 ? "rejected" : "lasting";
}

/** The provider's own sentence, out of Pi's `429 {"error":{"message":…}}`. */
function reasonIn(raw: string): string {
  const quoted = /"message"\s*:\s*("(?:[^"\\\p{Cc}]|\\["\\/bfnrt]|\\u[\da-f]{4})*")/u.exec(raw)?.[1];
  const reason = clip(oneLine(quoted ? JSON.parse(quoted) : raw.replace(/^\d{3} /, "")), 600) || "no reason given";
  return /[.!?…]$/.test(reason) ? reason : `${reason}.`;
}

function retryAfterMs(headers: Headers | undefined): number | undefined {
  const exact = Number.parseFloat(headers?.get("retry-after-ms") ?? "");
  const given = headers?.get("retry-after") ?? "";
  const wait = /^[\d.]+$/.test(given) ? Number(given) * 1000 : Date.parse(given) - Date.now();
  const ms = Number.isNaN(exact) ? wait : exact;
  return Number.isNaN(ms) ? undefined : Math.max(0, ms);
}

function rootCause(error: unknown): string {
  const inner = error instanceof AggregateError ? error.errors[0] : error instanceof Error ? error.cause : undefined;
  return inner ? rootCause(inner) : messageOf(error);
}

function originOf({ baseUrl }: AnyModel): string {
  return URL.canParse(baseUrl) ? new URL(baseUrl).origin : baseUrl;
}
