import { realpathSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { joinAsTyped, realPath } from "../../src/workspace/real-path.ts";
import { expect, test } from "../support/fixtures.ts";

const LINKS = { deep: "a/b", chain: "deep", dangling: "a/new/file", twisted: "deep/../new", loop: "loop" };

test.for([
  ["a/b/file", "a/b/file"],
  ["a/missing/more", "a/missing/more"],
  ["chain/file", "a/b/file"],
  ["deep/new/file", "a/b/new/file"],
  ["deep/../new", "a/new"],
  ["missing/../deep/file", "a/b/file"],
  ["dangling", "a/new/file"],
  ["twisted", "a/new"],
  ["a/b/file/below", "a/b/file/below"],
  ["loop/file", "loop/file"],
])("%s lands at %s", ([typed, real], { workspace }) => {
  workspace.write("a/b/file", "");
  for (const [name, target] of Object.entries(LINKS)) symlinkSync(target, workspace.path(name));
  expect(realPath(joinAsTyped(workspace.root, typed))).toBe(join(realpathSync(workspace.root), real));
});
