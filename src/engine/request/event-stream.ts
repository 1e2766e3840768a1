import type { ArgumentPiece, WireFormat } from "./wire-formats.ts";

interface HeldPieces {
  first: ArgumentPiece;
  eventLine: string;
  text: string;
}

/**
 * Reads a provider's server-sent events on their way to Pi, for two reasons. Pi takes a stream that merely closes for
 * a finished one, and hides refusals. And it parses a call's arguments anew on every piece, which takes quadratic
 * time, so pieces are merged into ever larger ones.
 */
export class EventStreamReader {
  ended = false;
  refused = false;
  fault: string | undefined;
  /** The whole body, once it has turned out to be neither a stream nor an answer. */
  otherBody: string | undefined;
  readonly #format: WireFormat;
  readonly #mender: { mend(event: string): string } | undefined;
  /** What has come so far, until an event shows that this is a stream. */
  #beforeEvents: string | undefined = "";
  readonly #decoder = new TextDecoder();
  #partial = "";
  #held: HeldPieces | undefined;
  #argumentsPassed = 0;

  constructor(format: WireFormat) {
    this.#format = format;
    this.#mender = format.mender?.();
  }

  /** Gives the text to pass on for these bytes. */
  push(bytes: Uint8Array): string {
    const text = this.#decoder.decode(bytes, { stream: true });
    this.#partial += text;
    if (this.#beforeEvents !== undefined) this.#beforeEvents += text;
    if (!text.includes("\n")) return "";
    if (this.#beforeEvents !== undefined && !FIELD.test(this.#beforeEvents)) return "";
    this.#beforeEvents = undefined;
    const events = this.#partial.split(EVENT_END);
    this.#partial = events.pop() ?? "";
    return events.map((event) => this.#pass(event)).join("");
  }

  /** Some servers leave out the blank line after their last event. Half an event is dropped. */
  finish(): string {
    const body = this.#beforeEvents?.trim();
    if (body && !FIELD.test(body)) {
      const answer = this.#format.fromWholeAnswer?.(body);
      if (!answer) this.otherBody = body;
      return answer ? this.#pass(answer) : "";
    }
    const events = this.#partial.trimEnd().split(EVENT_END);
    const whole = events.filter((event) => event.endsWith("[DONE]") || dataOf(event) !== undefined);
    return whole.map((event) => this.#pass(event)).join("") + this.#release();
  }

  #pass(received: string): string {
    const event = this.#mender?.mend(received) ?? received;
    const { mayHoldArguments } = this.#format;
    const data = mayHoldArguments && event.includes(mayHoldArguments) ? dataOf(event) : undefined;
    const piece = data && this.#format.argumentPiece?.(data);
    if (!piece) {
      this.ended ||= this.#format.endMarker.test(event);
      this.refused ||= this.#format.refusal.test(event);
      this.fault ??= this.#format.fault?.exec(event)?.[1];
      return `${this.#release()}${event}\n\n`;
    }
    const earlier = this.#held?.first.call === piece.call ? "" : this.#release();
    this.#held ??= { first: piece, eventLine: /^event:.*/m.exec(event)?.[0] ?? "", text: "" };
    this.#held.text += piece.text;
    const stillSmall = this.#argumentsPassed < SMALL_ARGUMENTS;
    return stillSmall || this.#held.text.length > this.#argumentsPassed / 2 ? earlier + this.#release() : earlier;
  }

  #release(): string {
    if (!this.#held) return "";
    const { first, eventLine, text } = this.#held;
    this.#held = undefined;
    this.#argumentsPassed += text.length;
    return `${eventLine && `${eventLine}\n`}data: ${JSON.stringify(first.withText(text))}\n\n`;
  }
}

const FIELD = /^(data|event|error|id|retry)?:/m;
/** A blank line, or where a server leaves that out, the start of the next event. */
const EVENT_END = /\r?\n\r?\n|(?<=\})\r?\n(?=data: ?[{[])/;

/** Up to here every piece passes at once, so that a tile learns its path early. */
const SMALL_ARGUMENTS = 256;

function dataOf(event: string): object | undefined {
  try {
    const data: unknown = JSON.parse(/^data:([^\r\n]*)/m.exec(event)?.[1] ?? "");
    return typeof data === "object" && data !== null ? data : undefined;
  } catch {
    return undefined;
  }
}
