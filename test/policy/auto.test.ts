import { expect, test } from "vitest";
import { sampleProject } from "./project.ts";

const { project, gate } = sampleProject();
const rules = { deny: ["bash(git push*)", "read(private/**)"], ask: ["bash(npm publish*)", "edit(src/b.ts)"] };
const judge = (mode, command, sandbox) =>
  gate(mode, rules).decide({ type: "execute", command, cwd: project.root, sandbox });

test.each([
  ["npm test > log.txt", "allow"],
  ["rm -rf build; echo $((a))", "allow"],
  ["cat .env ../x", "allow"],
  ["git status && git diff", "allow"],
  ["ls && git push", "deny"],
  ["cat private/plan.txt", "deny"],
  ["env npm publish", "ask"],
  ["echo x > src/b.ts", "ask"],
  ["$program", "ask"],
  ["git show HEAD:.certs/site.key", "ask"],
])("inside the sandbox, %s: %s", async (command, effect) => {
  expect((await judge("auto", command, "inside")).effect).toBe(effect);
});

test.each([
  ["auto", "npm test", undefined, "ask"],
  ["auto", "npm test", "unavailable", "ask"],
  ["auto", "ls", "unavailable", "allow"],
  ["auto", "ls", "leaving", "ask"],
  ["auto", "git push", "leaving", "deny"],
  ["ask", "npm test", "inside", "ask"],
  ["plan", "npm test", "inside", "deny"],
])("in %s, %s placed %s: %s", async (mode, command, sandbox, effect) => {
  expect((await judge(mode, command, sandbox)).effect).toBe(effect);
});

test("auto edits ordinary files freely, and asks about the rest", async () => {
  const edit = (name) => gate("auto").decide({ type: "edit", path: project.path(name), after: "" });
  const decisions = await Promise.all(["src/a.ts", ".env", ".git/config", "../x"].map(edit));
  expect(decisions.map(({ effect }) => effect)).toEqual(["allow", "ask", "ask", "ask"]);
});
