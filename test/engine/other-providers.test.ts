import { expect } from "../support/fixtures.ts";
import { json, test } from "./stand-in.ts";

const claims = { "https://api.openai.com/auth": { chatgpt_account_id: "made-up" } };
const AWS = {
  AWS_ACCESS_KEY_ID: "made-up",
  AWS_SECRET_ACCESS_KEY: "made-up",
  AWS_EC2_METADATA_DISABLED: "true",
  AWS_BEDROCK_FORCE_HTTP1: "1",
};

for (const options of [
  { api: "google-generative-ai" },
  { api: "mistral-conversations" },
  { api: "azure-openai-responses" },
  { api: "openai-codex-responses", apiKey: `a.${btoa(JSON.stringify(claims))}.c` },
  { api: "bedrock-converse-stream", env: AWS },
  { api: "bedrock-converse-stream", env: { ...AWS, NO_PROXY: "127.0.0.1" } },
]) {
  test(`${options.api}${options.env?.NO_PROXY ? " with a proxy variable" : ""} loads from the bundle, sends the prompt and reports a refusal`, async ({
    standIn,
  }) => {
    const editor = await standIn.open(options);
    const refusal = json({ message: "No such model", error: { message: "No such model" } }, 404);
    standIn.only(refusal, refusal, refusal, refusal);
    await expect(editor.prompt("THE PROMPT")).rejects.toMatchObject({
      message: expect.stringContaining("No such model"),
    });
    expect(JSON.stringify(standIn.requests[0].body)).toContain("THE PROMPT");
    expect(standIn.requests).toHaveLength(1);
  });
}
