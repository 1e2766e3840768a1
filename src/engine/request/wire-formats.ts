import { ChatChunks, wholeAnswerAsEvent } from "./chat-chunks.ts";

/** The parts of a server-sent event's JSON that Brigade looks at, over all formats. */
export interface WireEvent {
  type?: string;
  index?: number;
  item_id?: string;
  delta?: string | { type?: string; partial_json?: string };
  choices?: {
    finish_reason?: string | null;
    delta?: Record<string, unknown> & {
      tool_calls?: { index?: number; id?: string; function?: { name?: string; arguments?: string } }[];
    };
  }[];
  usage?: unknown;
}

/** An event that holds nothing but more text for one call's arguments. */
export interface ArgumentPiece {
  call: string;
  text: string;
  /** The same event, carrying other text. */
  withText(text: string): WireEvent;
}

export interface WireFormat {
  /** Tells the model's request from others that the provider's SDK makes, such as for a token. */
  address?: RegExp;
  endMarker: RegExp;
  refusal: RegExp;
  /** Captures a reason to stop that means the answer is spoilt, which Pi would report as an unknown error. */
  fault?: RegExp;
  /** A cheap test that spares most events from being parsed. Absent where arguments arrive whole. */
  mayHoldArguments?: string;
  argumentPiece?(event: WireEvent): ArgumentPiece | undefined;
  /** Makes what respells, for one stream, the events that Pi would misread. */
  mender?(): { mend(event: string): string };
  /** The event that stands for a body that is no stream, if it is an answer. */
  fromWholeAnswer?(body: string): string | undefined;
}

const anthropic: WireFormat = {
  endMarker: /"type"\s*:\s*"message_stop"/,
  refusal: /"stop_reason"\s*:\s*"(refusal|sensitive)"/,
  mayHoldArguments: "input_json_delta",
  argumentPiece(event) {
    const { delta } = event;
    if (typeof delta !== "object" || typeof delta?.partial_json !== "string") return undefined;
    return {
      call: String(event.index),
      text: delta.partial_json,
      withText: (text) => ({ ...event, delta: { ...delta, partial_json: text } }),
    };
  },
};

const chatCompletions: WireFormat = {
  endMarker: /"finish_reason"\s*:\s*"\w|^data: ?\[DONE\]/m,
  refusal: /"finish_reason"\s*:\s*"content_filter"/,
  mender: () => new ChatChunks(),
  fromWholeAnswer: wholeAnswerAsEvent,
  mayHoldArguments: "tool_calls",
  argumentPiece(event) {
    const [choice] = event.choices ?? [];
    const { tool_calls: calls, role: _, ...others } = choice?.delta ?? {};
    const call = calls?.length === 1 ? calls[0] : undefined;
    const text = call?.function?.arguments;
    if (!call || typeof text !== "string" || choice?.finish_reason || Object.values(others).some(Boolean))
      return undefined;
    return {
      call: `${call.index} ${call.id} ${call.function?.name}`,
      text,
      withText: (merged) => ({
        ...event,
        choices: [
          { ...choice, delta: { tool_calls: [{ ...call, function: { ...call.function, arguments: merged } }] } },
        ],
      }),
    };
  },
};

const responses: WireFormat = {
  endMarker: /"type"\s*:\s*"response\.(completed|done|incomplete|failed)"/,
  refusal: /"type"\s*:\s*"response\.refusal\.|"reason"\s*:\s*"content_filter"/,
  // Pi reads usage and the reason for a stop only from `response.completed`, whose `status` still says incomplete.
  mender: () => ({ mend: (event) => event.replace(/("type"\s*:\s*"response\.)incomplete"/, '$1completed"') }),
  mayHoldArguments: "function_call_arguments.delta",
  argumentPiece(event) {
    if (event.type !== "response.function_call_arguments.delta" || typeof event.delta !== "string") return undefined;
    return { call: String(event.item_id), text: event.delta, withText: (delta) => ({ ...event, delta }) };
  },
};

const mistral: WireFormat = {
  ...chatCompletions,
  fault: /"finish_reason"\s*:\s*"(error)"/,
  // Its SDK refuses any event that is not in Mistral's own spelling.
  mender: undefined,
  fromWholeAnswer: undefined,
};

const gemini: WireFormat = {
  address: /:streamGenerateContent/,
  endMarker: /"(finishReason|blockReason)"\s*:\s*"\w/,
  refusal: /"blockReason"\s*:\s*"\w|"finishReason"\s*:\s*"\w*(SAFETY|PROHIBITED_CONTENT|BLOCKLIST|SPII)"/,
  fault: /"finishReason"\s*:\s*"(?!STOP"|MAX_TOKENS")(\w+)"/,
};

/** By Pi's name for the API. Bedrock's stream is binary, and passes unread. */
const WIRE_FORMATS: Partial<Record<string, WireFormat>> = {
  "anthropic-messages": anthropic,
  "openai-completions": chatCompletions,
  "openai-responses": responses,
  "azure-openai-responses": responses,
  "openai-codex-responses": responses,
  "mistral-conversations": mistral,
  "google-generative-ai": gemini,
  "google-vertex": gemini,
};

export function wireFormatOf(api: string, address: string): WireFormat | undefined {
  const format = WIRE_FORMATS[api];
  return format?.address?.test(address) === false ? undefined : format;
}
