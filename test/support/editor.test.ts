import { spawn } from "node:child_process";
import { Buffers } from "./editor/buffers.ts";
import { Client } from "./editor/client.ts";
import { Editor } from "./editor/editor.ts";
import { describe, expect, test } from "./fixtures.ts";

// Stands in for a faulty agent: it answers a prompt by writing the prompt's text to stdout.
const PARROT = `require("readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  const results = { initialize: { protocolVersion: 1 }, "session/new": { sessionId: "s" }, "session/prompt": { stopReason: "end_turn" } };
  if (method === "session/prompt") console.log(params.prompt[0].text);
  if (method) console.log(JSON.stringify({ jsonrpc: "2.0", id, result: results[method] }));
});`;

const rpc = (method, params, id) =>
  JSON.stringify({ jsonrpc: "2.0", id, method, params: { sessionId: "s", ...params } });
const update = (sessionUpdate, fields) => rpc("session/update", { update: { sessionUpdate, ...fields } });
const tile = (fields) => update("tool_call", { toolCallId: "t", title: "ls", status: "completed", ...fields });
const change = (fields) => update("tool_call_update", { toolCallId: "t", ...fields });
const ask = rpc("session/request_permission", { toolCall: { toolCallId: "t" }, options: [] }, "p");
const terminal = { content: [{ type: "terminal", terminalId: "x" }], _meta: { terminal_info: { terminal_id: "x" } } };

async function replay(workspace, lines, options = {}) {
  const client = new Client(spawn(process.execPath, ["-e", PARROT]), options);
  const editor = new Editor(client, workspace);
  await editor.initialize();
  await editor.newSession();
  await editor.prompt(lines.join("\n"));
  await client.close();
  return editor;
}

describe("the test editor", () => {
  test("merges a tile's updates and finds no fault in them", async ({ workspace }) => {
    const output = (data) => change({ _meta: { terminal_output: { terminal_id: "x", data } } });
    const lines = [tile({ status: "pending", ...terminal }), output("a"), output("b"), change({ status: "failed" })];
    const editor = await replay(workspace, lines);
    expect(editor.tiles()).toMatchObject([{ title: "ls", status: "failed", terminal: { output: "ab" } }]);
    expect(editor.problems).toEqual([]);
  });

  test.for([
    ["not a JSON object", ["Loading..."]],
    ["not a valid SessionNotification", [tile({ kind: "dance" })]],
    ["a lone surrogate", [tile({ title: "\ud83d" })]],
    ["was left in_progress", [tile({ status: "in_progress" })]],
    ["announced twice", [tile(), tile()]],
    ["used before it was announced", [change({})]],
    ["terminal x was not announced", [tile(), change(terminal)]],
    ["Nobody awaited the approval", [tile(), ask]],
    ["before the editor knew it", [tile().replace('"s"', '"other"')]],
    [
      "fs/read_text_file, which the editor did not",
      [rpc("fs/read_text_file", { path: "/a" }, "r")],
      { client: "bare" },
    ],
    ["terminal_output, which the editor did not", [tile(terminal)], { client: "bare" }],
  ])("reports: %s", async ([problem, lines, options], { workspace }) => {
    expect((await replay(workspace, lines, options)).problems).toContainEqual(expect.stringContaining(problem));
  });
});

describe("a buffer", () => {
  test("is corrupted by two writes after one read, as in Zed", ({ workspace }) => {
    const buffers = new Buffers(false);
    const path = workspace.write("a", "x = 1\n");
    buffers.read({ path }, workspace.root);
    buffers.write({ path, content: "x = 2\n" }, workspace.root);
    buffers.write({ path, content: "x = 3\n" }, workspace.root);
    expect(workspace.read("a")).toBe("x = 23\n");
  });

  test("hides a BOM and line ends, and saves with the first line's", ({ workspace }) => {
    const buffers = new Buffers(true);
    const path = workspace.write("a", "\ufeffa\r\nb\n");
    expect(buffers.read({ path }, workspace.root)).toEqual({ content: "a\nb\n" });
    buffers.write({ path, content: "a  \nc" }, workspace.root);
    expect(workspace.read("a")).toBe("\ufeffa\r\nc\r\n");
  });

  test("is empty for a missing file, and an error outside the project", ({ workspace, home }) => {
    const buffers = new Buffers(false);
    expect(buffers.read({ path: workspace.path("none") }, workspace.root)).toEqual({ content: "" });
    expect(() => buffers.read({ path: home.path("config.json") }, workspace.root)).toThrow("Resource not found");
  });
});
