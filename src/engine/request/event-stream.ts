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
  readonly #format: WireFormat;
  readonly #decoder = new TextDecoder();
  #partial = "";
  #held: HeldPieces | undefined;
  #argumentsPassed = 0;

  constructor(format: WireFormat) {
    this.#format = format;
  }

  /** Gives the text to pass on for these bytes. */
  push(bytes: Uint8Array): string {
    const text = this.#decoder.decode(bytes, { stream: true });
    this.#partial += text;
    if (!text.includes("\n")) return "";
    const events = this.#partial.split(/\r?\n\r?\n/);
    this.#partial = events.pop() ?? "";
    return events.map((event) => this.#pass(event)).join("");
  }

  /** Some servers leave out the blank line after their last event. Half an event is dropped. */
  finish(): string {
    const last = this.#partial.trimEnd();
    const whole = last.endsWith("[DONE]") || dataOf(last) !== undefined;
    return (whole ? this.#pass(last) : "") + this.#release();
  }

  #pass(event: string): string {
    const data = event.includes(this.#format.mayHoldArguments) ? dataOf(event) : undefined;
    const piece = data && this.#format.argumentPiece(data);
    if (!piece) {
      this.ended ||= this.#format.endMarker.test(event);
      this.refused ||= this.#format.refusal.test(event);
      return `${this.#release()}${this.#format.mend?.(event) ?? event}\n\n`;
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
