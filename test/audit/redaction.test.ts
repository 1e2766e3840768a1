import { readFileSync } from "node:fs";
import { call, expect, reply, say } from "../support/fixtures.ts";
import { API_KEY } from "../support/machine.ts";
import { FULL_ACCESS, test } from "../support/use-tool.ts";
import { chainOf, GITHUB_TOKEN } from "./support.ts";

test("no key reaches the model, the audit log or an export", async ({ launch, model, cli, home, workspace }) => {
  const keys = {
    stored: "stored-words-of-no-shape",
    search: "search-words-of-no-shape",
    gateway: "gateway-words-of-no-shape",
  };
  const secrets = [API_KEY, GITHUB_TOKEN, "ACME-1234", ...Object.values(keys)];
  home.write("auth.json", JSON.stringify({ groq: { type: "api_key", key: keys.stored } }));
  const env = { BRIGADE_TOKEN: keys.gateway };
  const editor = await launch({
    config: {
      ...FULL_ACCESS,
      web: { search: { provider: "brave", apiKey: keys.search } },
      redaction: { patterns: ["ACME-\\d+"] },
    },
    files: { "notes.txt": `${secrets.join("\n")}\nplain\n` },
    env,
  });
  model.will(
    reply(
      call("read", { path: "notes.txt" }),
      call("bash", { command: "cat notes.txt" }),
      call("grep", { pattern: "." }),
    ),
    say("Done."),
  );
  await editor.prompt([
    { type: "text", text: "Look at" },
    { type: "resource_link", name: "notes.txt", uri: workspace.uri("notes.txt") },
    { type: "resource", resource: { uri: workspace.uri("notes.txt"), text: workspace.read("notes.txt") } },
  ]);
  const sent = JSON.stringify(model.lastRequest.body);
  expect(model.lastToolResult()).toContain("[REDACTED:known-key]");

  const typed = secrets.join(" ");
  model.will(call("bash", { command: `echo ${typed}` }), call("read", { path: GITHUB_TOKEN }), say("Done."));
  await editor.prompt(`Use ${typed}`);
  const failure = model.lastToolResult();
  await editor.prompt("/export jsonl");
  const saved = home.list().find((path) => path.startsWith("exports/") && path.endsWith(".jsonl")) ?? "";
  const printed = await cli(["sessions", "export", editor.session.sessionId], { env });
  for (const text of [
    sent,
    failure,
    readFileSync(chainOf(home, workspace), "utf8"),
    home.read(saved),
    printed.stdout,
  ]) {
    expect(text).toContain("REDACTED");
    for (const secret of secrets) expect(text).not.toContain(secret);
  }
});

test("a mark is never written back, and the rest of the file can be edited", async ({ launch, useTool, workspace }) => {
  const before = `token = "${GITHUB_TOKEN}"\nport = 80\n`;
  const editor = await launch({
    config: FULL_ACCESS,
    files: { "app.toml": before, "doc.md": "[REDACTED:email]\nold\n" },
  });
  const mark = "[REDACTED:github-token]";
  const path = "app.toml";
  expect(await useTool(editor, "write", { path, content: `token = "${mark}"\nport = 81\n` })).toContain("Use edit");
  expect(await useTool(editor, "edit", { path, edits: [{ oldText: "80", newText: mark }] })).toContain("Refused");
  expect(await useTool(editor, "edit", { path, edits: [{ oldText: `"${mark}"`, newText: "1" }] })).toContain(
    "leave the hidden text out",
  );
  expect(await useTool(editor, "bash", { command: `echo '${mark}' > app.toml` })).toContain("did not run");
  expect(workspace.read(path)).toBe(before);

  await useTool(editor, "edit", { path, edits: [{ oldText: "port = 80", newText: "port = 81" }] });
  await useTool(editor, "write", { path: "doc.md", content: "[REDACTED:email]\nnew\n" });
  expect(workspace.read(path)).toBe(before.replace("port = 80", "port = 81"));
  expect(workspace.read("doc.md")).toBe("[REDACTED:email]\nnew\n");
});
