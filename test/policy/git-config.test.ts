import { Home } from "../../src/config/home.ts";
import { Gate } from "../../src/policy/gate.ts";
import { Workspace } from "../../src/workspace/workspace.ts";
import { expect, test } from "../support/fixtures.ts";
import { git, repository } from "../workspace/sandbox/support.ts";

function judge({ workspace, home }, command, mode = "ask") {
  const options = { workspace: new Workspace(workspace.root), home: new Home(home.root), posixShell: true };
  return new Gate({ ...options, permissions: () => ({}), mode: () => mode }).decide({
    type: "execute",
    command,
    cwd: workspace.root,
  });
}

test.for([
  "core.fsmonitor",
  "core.pager",
  "pager.log",
  "diff.external",
  "diff.Any.textconv",
  "filter.any.clean",
  "gpg.program",
  "remote.origin.promisor",
])("git is not read-only where the repository sets %s", async (key, { workspace, home }) => {
  repository(workspace);
  workspace.writeAll({ ".gitattributes": "* filter=any diff=Any\n", "a.txt": "a\n" });
  git(workspace, "add", ".");
  workspace.write("a.txt", "b\n");
  git(workspace, "config", key, key.endsWith("promisor") ? "true" : "touch ran");
  for (const command of ["git status", "git diff", "git log -p"]) {
    expect(await judge({ workspace, home }, command)).toMatchObject({
      effect: "ask",
      reason: expect.stringContaining("The repository"),
    });
    expect((await judge({ workspace, home }, command, "plan")).effect).toBe("deny");
  }
  expect(workspace.exists("ran")).toBe(false);
});

test.for([
  [
    "an included file",
    (folder) => git(folder, "config", "include.path", folder.write("more", "[core]\nfsmonitor = ./x\n")),
  ],
  ["a hook", (folder) => folder.write(".git/hooks/post-index-change", "")],
  ["another work tree", (folder) => git(folder, "config", "core.worktree", folder.path(".."))],
  [
    "a submodule",
    (folder) => {
      const inner = folder.folder("inner");
      repository(inner);
      git(folder, "add", "inner");
      git(inner, "config", "core.fsmonitor", "./x");
    },
  ],
])("nor through %s", async ([, arrange], { workspace, home }) => {
  repository(workspace);
  git(workspace, "config", "filter.lfs.clean", "git-lfs clean -- %f");
  git(workspace, "config", "core.hooksPath", ".git/hooks");
  expect((await judge({ workspace, home }, "git status")).effect).toBe("allow");
  arrange(workspace);
  expect((await judge({ workspace, home }, "git status")).effect).toBe("ask");
});
