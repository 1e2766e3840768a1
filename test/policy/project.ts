import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, symlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll } from "vitest";
import { Home } from "../../src/config/home.ts";
import { Gate } from "../../src/policy/gate.ts";
import { Workspace } from "../../src/workspace/workspace.ts";
import { Folder } from "../support/folder.ts";

/** A repository with an ignored .env, a committed key, and links that lead out. Commands are judged, never run. */
export function sampleProject() {
  const top = new Folder(mkdtempSync(join(tmpdir(), "brigade-gate-")));
  afterAll(() => rmSync(top.root, { recursive: true, force: true }));
  const project = top.folder("project");
  const git = (...args) =>
    execFileSync(
      "git",
      ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false", ...args],
      { cwd: project.root, stdio: "ignore" },
    );
  top.write("outside/x", "x\n");
  project.writeAll({
    ".env": "A=1\n",
    ".env.example": "A=\n",
    ".gitignore": ".env\n",
    ".certs/site.key": "KEYTEXT\n",
    "private/plan.txt": "plan\n",
    "package.json": "{}\n",
    "src/a.ts": "a\n",
  });
  symlinkSync(top.path("outside"), project.path("out"), "dir");
  symlinkSync(top.path("outside/new"), project.path("dangling"));
  symlinkSync(project.path(".env"), project.path("innocent"));
  git("init");
  git("add", ".");
  git("commit", "-m", "One");
  project.write("src/b.ts", "b\n");
  git("add", ".");
  git("commit", "-m", "Two");
  project.write("src/a.ts", "changed\n");

  let homes = 0;
  const newHome = () => new Home(top.path(`home-${homes++}`));
  const gate = (mode = "ask", permissions = {}, { home = newHome(), posixShell = true } = {}) =>
    new Gate({
      workspace: new Workspace(project.root),
      home,
      permissions: () => permissions,
      mode: () => mode,
      posixShell,
    });
  const judge = (command, on = gate()) => on.decide({ type: "execute", command, cwd: project.root });
  return { top, project, newHome, gate, judge };
}
