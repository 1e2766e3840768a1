import { expect } from "../support/fixtures.ts";
import { bedrock, gemini, mistral, responses } from "./other-formats.ts";
import { events, json, raw, test } from "./stand-in.ts";

const claims = { "https://api.openai.com/auth": { chatgpt_account_id: "made-up" } };
const AWS = {
  AWS_ACCESS_KEY_ID: "made-up",
  AWS_SECRET_ACCESS_KEY: "made-up",
  AWS_EC2_METADATA_DISABLED: "true",
  AWS_BEDROCK_FORCE_HTTP1: "1",
};

const PROVIDERS = [
  [gemini, { api: "google-generative-ai" }],
  [gemini, { api: "google-vertex" }],
  [mistral, { api: "mistral-conversations" }],
  [responses, { api: "azure-openai-responses" }],
  [responses, { api: "openai-codex-responses", apiKey: `a.${btoa(JSON.stringify(claims))}.c` }],
  [bedrock, { api: "bedrock-converse-stream", env: AWS }],
  [bedrock, { api: "bedrock-converse-stream", env: { ...AWS, NO_PROXY: "127.0.0.1" } }],
];

for (const [format, options] of PROVIDERS) {
  const name = `${options.api}${options.env?.NO_PROXY ? " with a proxy variable" : ""}`;

  test(`${name} reports why a request was refused`, async ({ standIn }) => {
    const editor = await standIn.open(options);
    const refusal = json({ message: "No such model", error: { message: "No such model" } }, 404);
    standIn.only(refusal, refusal, refusal, refusal);
    await expect(editor.prompt("THE PROMPT")).rejects.toMatchObject({
      message: expect.stringContaining("No such model"),
    });
    expect(JSON.stringify(standIn.requests[0].body)).toContain("THE PROMPT");
    expect(standIn.requests).toHaveLength(1);
  });

  test(`${name} completes a turn with a tool call`, async ({ standIn }) => {
    const editor = await standIn.open({ ...options, files: { "a.txt": "FILE-TEXT\n" } });
    standIn.only(format.call("read", { path: "a.txt" }), format.say("It is read."));
    expect(await editor.prompt("Read a.txt")).toMatchObject({ stopReason: "end_turn" });
    expect(editor.tiles()).toMatchObject([{ title: "Read a.txt", status: "completed" }]);
    expect(JSON.stringify(standIn.requests[1].body)).toContain("FILE-TEXT");
    expect(editor.text()).toBe("It is read.");
  });

  if (!format.cutShort) continue;
  test(`${name} does not take a stream that merely closes for an answer`, async ({ standIn }) => {
    const editor = await standIn.open(options);
    standIn.only(format.cutShort("Half"), format.say("Half and whole."));
    await editor.prompt("Go");
    expect(editor.text()).toMatch(/^Half.*closed the stream.*and whole\.$/s);
  });
}

const GEMINI = { api: "google-generative-ai" };

for (const [options, spoilt, reason] of [
  [GEMINI, gemini.stop("MALFORMED_FUNCTION_CALL"), "MALFORMED_FUNCTION_CALL"],
  [GEMINI, gemini.stop("A_REASON_YET_TO_COME"), "A_REASON_YET_TO_COME"],
  [{ api: "mistral-conversations" }, mistral.stop("error"), "error"],
]) {
  test(`an answer that ends with ${reason} is tried again, and a lasting failure names it`, async ({ standIn }) => {
    const editor = await standIn.open(options);
    standIn.only(spoilt, spoilt);
    await expect(editor.prompt("Go")).rejects.toMatchObject({
      message: expect.stringContaining(`broke off its answer (${reason})`),
    });
    expect(standIn.requests).toHaveLength(2);
  });
}

for (const [what, blocked] of [
  ["answer", gemini.stop("SAFETY")],
  ["prompt", raw(events({ promptFeedback: { blockReason: "PROHIBITED_CONTENT" } }))],
]) {
  test(`Gemini's blocked ${what} is a refusal, and the thread goes on`, async ({ standIn }) => {
    const editor = await standIn.open(GEMINI);
    standIn.only(blocked, gemini.say("Fine."));
    expect(await editor.prompt("Go")).toMatchObject({ stopReason: "refusal" });
    expect(await editor.prompt("Something else")).toMatchObject({ stopReason: "end_turn" });
  });
}

test("the wait that Gemini asks for in its body is honoured", async ({ standIn }) => {
  const editor = await standIn.open(GEMINI);
  const details = [{ "@type": "type.googleapis.com/google.rpc.RetryInfo", retryDelay: "600s" }];
  standIn.only(json({ error: { code: 429, message: "You exceeded your current quota.", details } }, 429));
  await expect(editor.prompt("Go")).rejects.toMatchObject({ message: expect.stringContaining("a wait of 10 min") });
});
