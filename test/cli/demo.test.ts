import { expect, test } from "../support/fixtures.ts";

test("the demo runs real tools, and says that its model is a script", async ({ cli, model }) => {
  const { code, stdout } = await cli(["demo"]);
  expect(stdout).toMatch(
    /a script stands in for the model.*✓ Read cart.mjs.*\? Edit cart.mjs.*item.quantity.*Approval.*The total is right/s,
  );
  expect(code).toBe(0);
  expect(model.requests).toEqual([]);
});

test("the demo works in an editor with no key, and leaves the open project alone", async ({ launch, workspace }) => {
  const editor = await launch({ wire: "none", args: ["acp", "--demo"], files: { "cart.mjs": "mine" } });
  editor.approveAll();
  expect(await editor.prompt("anything")).toMatchObject({ stopReason: "end_turn" });
  expect(editor.tiles().map(({ kind, status }) => `${kind} ${status}`)).toEqual([
    "search completed",
    "read completed",
    "edit completed",
    "execute completed",
  ]);
  expect(workspace.list()).toEqual(["cart.mjs"]);
  expect(workspace.read("cart.mjs")).toBe("mine");
});

test("the demo claims no success after a rejection", async ({ launch }) => {
  const editor = await launch({ wire: "none", args: ["acp", "--demo"] });
  editor.rejectAll();
  await editor.prompt("anything");
  expect(editor.text()).toContain("did not go through");
});
