import { once } from "node:events";
import { text } from "node:stream/consumers";
import { call, expect, fail, reply, say, test } from "../support/fixtures.ts";

const lines = (stdout: string) =>
  stdout
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));

test("stdout holds the answer alone, and stderr the thread's id and the work", async ({ cli, model, workspace }) => {
  workspace.write("a.txt", "seven\n");
  model.will(reply(say("Let me look."), call("read", { path: "a.txt" })), say("It is seven."));
  const { code, stdout, stderr } = await cli(["run", "What is in a.txt?"]);
  expect({ code, stdout }).toEqual({ code: 0, stdout: "It is seven.\n" });
  expect(stderr).toMatch(/^Thread [\da-f-]{36}\nLet me look\.\n✓ .*a\.txt/);
});

test("stdin is the task, or is added to it", async ({ cli, model }) => {
  model.will(say("One."), say("Two."));
  await cli(["run"], { stdin: "\uFEFFFrom stdin\r\n" });
  expect(model.lastUserText()).toMatch(/From stdin$/);
  await cli(["run", "Review", "this", "-"], { stdin: "+ a line\n" });
  expect(model.lastUserText()).toContain("Review this\n\n+ a line");
});

test.for(["", "half a log"])("a stdin left open after %j does not hold up a run", async (sent, { machine, model }) => {
  model.will(say("Done."));
  const child = machine.spawn(["run", "Go"], machine.workspace.root, {});
  child.stdin.write(sent);
  const [stderr, [code]] = await Promise.all([text(child.stderr), once(child, "exit")]);
  expect(code).toBe(0);
  expect(stderr).toContain("stdin stayed open");
  expect(model.lastUserText()).toContain(`Go\n\n${sent}`.trim());
});

test("an approval is refused, and the rule that the report names allows it", async ({ cli, model, machine }) => {
  model.will(call("bash", { command: "touch made" }), say("I could not."));
  const { stderr } = await cli(["run", "Make it"]);
  expect(machine.workspace.exists("made")).toBe(false);
  expect(stderr).toContain("refused 1 call that needed approval");
  machine.configure({ permissions: { allow: [/add "(.*)" to permissions.allow/.exec(stderr)?.[1]] } });
  model.will(call("bash", { command: "touch made" }), say("Made."));
  await cli(["run", "Make it"]);
  expect(machine.workspace.exists("made")).toBe(true);
});

test("a sub-agent's approval is refused and reported, and nothing hangs", async ({ cli, model, workspace }) => {
  model.will(
    call("spawn_agent", { task: "Write the note" }),
    call("write", { path: "note.txt", content: "x" }),
    say("I was refused."),
    say("The sub-agent was refused."),
  );
  const { stdout, stderr } = await cli(["run", "Delegate", "--json"]);
  expect(workspace.exists("note.txt")).toBe(false);
  expect(lines(stdout)[0]).toMatchObject({ type: "thread" });
  expect(lines(stdout).at(-1)).toMatchObject({
    type: "result",
    answer: "The sub-agent was refused.",
    refused: [{ tool: "write", title: expect.stringContaining("Write the note") }],
  });
  expect(stderr).toContain("--mode accept-edits");
});

test("--mode lets an edit through, and plan mode answers with the plan", async ({ cli, model, workspace }) => {
  model.will(
    call("write", { path: "a.txt", content: "x" }),
    say("Done."),
    call("exit_plan_mode", { plan: "1. Add b" }),
  );
  await cli(["run", "Write", "--mode", "accept-edits"]);
  expect(workspace.read("a.txt")).toBe("x");
  expect(await cli(["run", "Plan", "--mode", "plan"])).toMatchObject({ code: 0, stdout: "1. Add b\n" });
});

test("--model works when the default has no credentials", async ({ cli, model, machine }) => {
  machine.configure({ model: "anthropic/claude-opus-4-7" });
  model.will(say("Hi."));
  expect((await cli(["run", "Hi"], { wire: "openai" })).code).toBe(3);
  expect((await cli(["run", "Hi", "--model", "scripted/scripted-2"], { wire: "openai" })).code).toBe(0);
  expect(model.lastRequest.model).toBe("scripted-2");
});

test("a question is reported, and --resume answers it, by id or as the newest thread", async ({ cli, model }) => {
  model.will(call("ask_user", { question: "Which port?" }), say("Using 80."), say("Still 80."));
  const asked = await cli(["run", "Serve it"]);
  expect(asked).toMatchObject({ code: 7, stdout: "Which port?\n" });
  const id = /--resume (\S+)/.exec(asked.stderr)?.[1] ?? "";
  expect(await cli(["run", "--resume", id, "80"])).toMatchObject({ code: 0, stdout: "Using 80.\n" });
  expect((await cli(["run", "--resume", "Are you sure?"])).stderr).toContain(id);
  expect(model.lastRequest.raw).toContain("Serve it");
});

test.for([
  [["run"], "There is no task"],
  [["run", "x", "--mode", "yolo"], "accept-edits"],
  [["run", "x", "--model", "nope/nope"], "There is no model"],
  [["run", "x", "--resume"], "no thread to resume"],
  [["run", "--resume", "missing", "x"], "missing"],
] as const)("%j is bad usage", async ([args, message], { cli }) => {
  expect(await cli([...args])).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining(message) });
});

test("stdin that is binary or too large is refused", async ({ cli }) => {
  expect(await cli(["run", "x"], { stdin: "a\0b" })).toMatchObject({ code: 2 });
  expect((await cli(["run", "x"], { stdin: "a".repeat(5 << 20) })).stderr).toContain("larger than 4 MB");
});

test.for([
  ["sign-in", 3, fail(401, "Bad key")],
  ["provider", 4, fail(400, "Bad request")],
  ["limit", 5, say("Half", { stop: "length" })],
  ["refusal", 6, say("No.", { stop: "refusal" })],
] as const)("%s exits with %i", async ([outcome, exitCode, step], { cli, model }) => {
  model.whenever(() => true, step);
  const { code, stdout } = await cli(["run", "Go", "--json"]);
  expect(code).toBe(exitCode);
  expect(lines(stdout).at(-1)).toMatchObject({ outcome, exitCode, message: expect.any(String) });
});

test.skipIf(process.platform === "win32")("Ctrl-C cancels and leaves no child", async ({ machine, model, job }) => {
  model.will(call("bash", { command: job.command }));
  const child = machine.spawn(["run", "Go", "--mode", "full-access"], machine.workspace.root, {});
  child.stdin.end();
  await job.started;
  child.kill("SIGINT");
  const [stderr, [code]] = await Promise.all([text(child.stderr), once(child, "exit"), job.gone]);
  expect(code).toBe(130);
  expect(stderr).toContain("Interrupted");
});

test("a closed stdout is no crash", async ({ machine, model }) => {
  model.will(say("Hello."));
  const child = machine.spawn(["run", "Go", "--json"], machine.workspace.root, {});
  child.stdin.end();
  child.stdout.destroy();
  expect(await Promise.all([text(child.stderr), once(child, "exit")])).toEqual(["", [0, null]]);
});

test("a long answer reaches a pipe whole", async ({ cli, model }) => {
  model.will(say("word ".repeat(60_000)));
  expect((await cli(["run", "Go"])).stdout).toHaveLength(300_000);
});

test("a budget that stops the turn exits with 5", async ({ cli, model, machine }) => {
  machine.configure({ budget: { turnRequests: 1 } });
  model.will(reply(say("Looking."), call("ls", {})));
  expect(await cli(["run", "Go"])).toMatchObject({
    code: 5,
    stdout: "",
    stderr: expect.stringContaining("turnRequests"),
  });
});
