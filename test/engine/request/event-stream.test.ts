import fc from "fast-check";
import { expect, test } from "vitest";
import { EventStreamReader } from "../../../src/engine/request/event-stream.ts";
import { wireFormatOf } from "../../../src/engine/request/wire-formats.ts";

const FORMATS = {
  "anthropic-messages": {
    piece: (index, text) => ({
      type: "content_block_delta",
      index,
      delta: { type: "input_json_delta", partial_json: text },
    }),
    end: { type: "message_stop" },
  },
  "openai-completions": {
    piece: (index, text) => ({ choices: [{ delta: { tool_calls: [{ index, function: { arguments: text } }] } }] }),
    end: { choices: [{ delta: {}, finish_reason: "tool_calls" }] },
  },
  "openai-responses": {
    piece: (index, text) => ({ type: "response.function_call_arguments.delta", item_id: index, delta: text }),
    end: { type: "response.completed" },
  },
};

function pass(api, events, { lineEnd = "\n", size = 1000 } = {}) {
  const reader = new EventStreamReader(wireFormatOf(api, ""));
  const bytes = Buffer.from(events.map((event) => `data: ${JSON.stringify(event)}${lineEnd}${lineEnd}`).join(""));
  let text = "";
  for (let start = 0; start < bytes.length; start += size) text += reader.push(bytes.subarray(start, start + size));
  const passed = (text + reader.finish())
    .split("\n\n")
    .filter(Boolean)
    .map((event) => JSON.parse(event.slice(5)));
  return { reader, passed };
}

function argumentsByCall(api, events) {
  const joined = {};
  for (const piece of events.map(wireFormatOf(api, "").argumentPiece))
    if (piece) joined[piece.call] = (joined[piece.call] ?? "") + piece.text;
  return joined;
}

for (const [api, { piece, end }] of Object.entries(FORMATS)) {
  test(`merging keeps each call's arguments, however the bytes are cut (${api})`, () => {
    const pieces = fc.array(fc.tuple(fc.nat(1), fc.string({ unit: "binary", maxLength: 120, size: "max" })), {
      maxLength: 40,
      size: "max",
    });
    const property = fc.property(
      pieces,
      fc.constantFrom("\n", "\r\n"),
      fc.integer({ min: 1, max: 300 }),
      fc.boolean(),
      (sent, lineEnd, size, ends) => {
        const events = [...sent.map(([index, text]) => piece(index, text)), ...(ends ? [end] : [])];
        const { reader, passed } = pass(api, events, { lineEnd, size });
        expect(argumentsByCall(api, passed)).toEqual(argumentsByCall(api, events));
        expect(reader.ended).toBe(ends);
      },
    );
    fc.assert(property, { seed: 7, numRuns: 60 });
  });

  test(`ten thousand pieces reach Pi as a few dozen (${api})`, () => {
    const { passed } = pass(api, [...Array.from({ length: 10_000 }, () => piece(0, "x".repeat(20))), end]);
    expect(passed.length).toBeLessThan(50);
  });
}
