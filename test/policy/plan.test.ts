import { call, expect, say, test } from "../support/fixtures.ts";

test("in plan, neither a here-document nor a script writes a file", async ({ editor, model, workspace, userHome }) => {
  workspace.write("make.py", 'open("made.txt", "w")\n');
  await editor.setMode("plan");
  const commands = ["cat > made.txt <<E\nx\nE", `cat > '${userHome.path("made.txt")}' <<E\nx\nE`, "python3 make.py"];
  model.will(...commands.map((command) => call("bash", { command })), say("Refused."));
  await editor.prompt("Write the file");
  expect(editor.tiles().map(({ status }) => status)).toEqual(["failed", "failed", "failed"]);
  expect(model.lastToolResult()).toContain("Plan mode");
  expect([workspace.exists("made.txt"), userHome.exists("made.txt")]).toEqual([false, false]);
});
