import { call, expect, say, test } from "../support/fixtures.ts";
import { reopen } from "../support/reopen.ts";

test("Zed hears of the commands again after a load", async ({ editor, launch, model, workspace }) => {
  model.will(say("Hello."));
  await editor.prompt("hi");
  const loaded = await reopen(launch, editor.sessionId, workspace.root);
  await expect.poll(() => loaded.updatesOf("available_commands_update").length).toBeGreaterThan(1);
});

test("CodeCompanion's buffer is never written, since its unsaved text cannot be read", async ({
  launch,
  model,
  workspace,
}) => {
  const editor = await launch({ until: "spawned", config: { mode: "accept-edits" }, files: { "a.txt": "old\n" } });
  const clientCapabilities = { fs: { readTextFile: true, writeTextFile: true } };
  await editor.request("initialize", {
    protocolVersion: 1,
    clientCapabilities,
    clientInfo: { name: "CodeCompanion.nvim", version: "1" },
  });
  await editor.newSession();
  model.will(call("edit", { path: "a.txt", edits: [{ oldText: "old", newText: "new" }] }), say("Done."));
  await editor.prompt("hi");
  expect(workspace.read("a.txt")).toBe("new\n");
  expect(editor.calls("fs/write_text_file")).toEqual([]);
});
