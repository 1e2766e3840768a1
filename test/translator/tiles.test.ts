import { call, expect, hold, reply, say, test } from "../support/fixtures.ts";

const files = { "src/a.ts": "one\ntwo\nthree\nfour\n" };
const config = { mode: "full-access" };

test.for([
  ["read", { path: "src/a.ts", offset: 2, limit: 2 }, "read", /^Read src\/a\.ts/, ["src/a.ts", 2]],
  [
    "edit",
    { path: "src/a.ts", edits: [{ oldText: "three", newText: "3" }] },
    "edit",
    /^Edit src\/a\.ts/,
    ["src/a.ts", 3],
  ],
  ["write", { path: "src/b.ts", content: "new\n" }, "edit", /^(Create|Write) src\/b\.ts/, ["src/b.ts", 1]],
  ["grep", { pattern: "thr+ee", path: "src" }, "search", /thr\+ee/],
  ["find", { pattern: "a.ts" }, "search", /a\.ts/],
  ["ls", { path: "src" }, "search", /^List src/],
  ["bash", { command: "echo hi" }, "execute", /^echo hi$/],
])(
  "%s gets its kind, a readable title and its place",
  async ([tool, args, kind, title, place], { launch, model, workspace }) => {
    const editor = await launch({ files, config });
    model.will(call(tool, args), say("Done."));
    await editor.prompt("Go");
    expect(editor.tiles()).toMatchObject([
      { kind, title: expect.stringMatching(title), status: "completed", rawInput: args },
    ]);
    if (place) expect(editor.lastTile().locations).toMatchObject([{ path: workspace.path(place[0]), line: place[1] }]);
    // One client draws an update with no status as completed.
    expect(editor.updatesOf("tool_call_update").filter((update) => !update.status)).toEqual([]);
  },
);

test.for(["anthropic", "openai", "responses"])(
  "in the %s format, a tile names its file while the arguments stream",
  async (wire, { launch, model }) => {
    const editor = await launch({ wire, config });
    const pause = hold();
    model.will(
      call("write", {}, { raw: ['{"path":"big.txt","content":"the start', pause, ' and the end"}'] }),
      say("Done."),
    );
    const turn = editor.prompt("Write");
    await editor.waitFor((update) => update.title?.includes("big.txt"));
    expect(editor.tiles()).toMatchObject([{ kind: "edit", status: "pending" }]);
    pause.release();
    await turn;
    expect(editor.lastTile().diffs).toMatchObject([{ newText: "the start and the end" }]);
    expect(editor.lastTile().diffs[0].oldText ?? null).toBeNull();
  },
);

test("in Zed, a command's output streams to a terminal", async ({ editor, model, job, workspace }) => {
  model.will(call("bash", { command: job.command }), say("Done."));
  editor.approveAll();
  const turn = editor.prompt("Run");
  await editor.waitFor(() => editor.tiles()[0]?.terminal?.output.includes("working"));
  expect(editor.lastTile().status).toBe("in_progress");
  await job.finish();
  await turn;
  expect(editor.lastTile()).toMatchObject({
    status: "completed",
    content: [{ type: "terminal" }],
    terminal: { cwd: workspace.root, output: expect.stringMatching(/\nworking\nfinished\n$/), exit: { exit_code: 0 } },
  });
});

test("elsewhere, a command's output streams as text", async ({ launch, model, job }) => {
  const editor = await launch({ client: "bare", config });
  model.will(call("bash", { command: job.command }), say("Done."));
  const turn = editor.prompt("Run");
  await editor.waitFor(() => editor.tiles()[0]?.text.includes("working"));
  await job.finish();
  await turn;
  expect(editor.lastTile().text).toContain("working\nfinished");
});

test("a command that fails gets a failed tile with its exit code", async ({ launch, model }) => {
  const editor = await launch({ config });
  model.will(call("bash", { command: "echo broken >&2; exit 3" }), say("Oh."));
  await editor.prompt("Run");
  expect(editor.lastTile()).toMatchObject({
    status: "failed",
    terminal: { output: expect.stringContaining("broken"), exit: { exit_code: 3 } },
  });
});

test("a refused command says why in its terminal, since Zed hides text beside one", async ({ launch, model }) => {
  const editor = await launch({ config: { mode: "plan" } });
  model.will(call("bash", { command: "touch a.txt" }), say("Oh."));
  await editor.prompt("Run");
  expect(editor.lastTile()).toMatchObject({ status: "failed", terminal: { output: expect.stringMatching(/plan/i) } });
});

test("a failed read says why", async ({ editor, model }) => {
  model.will(call("read", { path: "missing.txt" }), say("Oh."));
  await editor.prompt("Read");
  expect(editor.lastTile()).toMatchObject({ status: "failed", text: expect.stringContaining("missing.txt") });
});

test("neither a file nor a command's output can close its code fence", async ({ launch, model }) => {
  const editor = await launch({ client: "bare", config, files: { "a.md": "```\n`````\n# Not a heading\n" } });
  model.will(
    reply(call("read", { path: "a.md" }), call("bash", { command: "cat a.md" }), call("grep", { pattern: "`|#" })),
    say("Done."),
  );
  await editor.prompt("Read");
  const inFence = expect.stringMatching(/^(`{6,})\w*\n.*# Not a heading.*\n\1$/s);
  expect(editor.tiles().map((tile) => tile.text)).toEqual([inFence, inFence, inFence]);
});

test.for(["zed", "bare"])(
  "for %s, no cut in a title or an output splits an emoji",
  async (client, { launch, model }) => {
    const editor = await launch({ client, config });
    // Both parities, so that one of the two has an emoji across any cut.
    const calls = ["", "x"].flatMap((pad) => {
      editor.open(`long${pad}.txt`, `${pad}${"🎉".repeat(60_000)}${pad}`);
      const path = `long${pad}.txt`;
      return [
        call("grep", { pattern: pad + "🎉".repeat(300) }),
        call("read", { path }),
        call("bash", { command: `cat ${path}` }),
      ];
    });
    model.will(reply(...calls), say("Done."));
    await editor.prompt("Go");
    expect(editor.tiles().map((tile) => tile.status)).toEqual(Array(6).fill("completed"));
    expect(JSON.stringify(editor.updates)).not.toContain("\ufffd");
  },
);
