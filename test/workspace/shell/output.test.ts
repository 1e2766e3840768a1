import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, utimesSync } from "node:fs";
import fc from "fast-check";
import { cleanOutput } from "../../../src/domain/terminal-text.ts";
import { OutputFolder } from "../../../src/workspace/shell/output-folder.ts";
import { UnreadOutput } from "../../../src/workspace/shell/unread-output.ts";
import { expect, test } from "../../support/fixtures.ts";

const unread = (folder: string) => new UnreadOutput(new OutputFolder(folder));

test("where the chunks break makes no difference", ({ home }) => {
  const piece = fc.constantFrom("a", "é", "\n", "\r", "\r\n", "\x1b[31m", "\x1b]0;t\x07", "\b");
  fc.assert(
    fc.property(fc.array(piece), fc.integer({ min: 1, max: 5 }), (pieces, size) => {
      const raw = pieces.join("");
      const output = unread(home.path("out"));
      for (let at = 0; at < raw.length; at += size) output.add(raw.slice(at, at + size));
      expect(output.take()).toBe(cleanOutput(raw));
    }),
    { seed: 1 },
  );
});

test("a colour code split between two reads shows in neither", ({ home }) => {
  const output = unread(home.path("out"));
  output.add("one\x1b[3");
  expect(output.take()).toBe("one");
  output.add("1mtwo");
  expect(output.take()).toBe("two");
});

test("a progress bar of any length is one line, and makes no file", ({ home }) => {
  const output = unread(home.path("out"));
  for (let step = 0; step <= 100_000; step++) output.add(`\rstep ${step}`);
  expect(output.take()).toBe("step 100000");
  expect(home.exists("out")).toBe(false);
});

test("one endless line keeps whole characters at both cuts, and is saved whole", ({ home }) => {
  const output = unread(home.path("out"));
  const line = `a${"🙂".repeat(200_000)}b`;
  output.add(line);
  const text = output.take();
  expect(text.isWellFormed()).toBe(true);
  expect(text.length).toBeLessThan(31_000);
  expect(readFileSync(/on (\S+), which holds all of it/.exec(text)?.[1] ?? "", "utf8")).toBe(line);
});

test("output that cannot be saved still gives its head and tail", ({ home }) => {
  home.write("taken", "");
  const output = unread(home.path("taken/out"));
  output.add(`first\n${"middle\n".repeat(10_000)}last\n`);
  expect(output.take()).toMatch(/^first\n.*The output could not be saved: ENOTDIR.*last\n$/s);
});

test("only the newest twenty logs are kept", ({ home }) => {
  const output = unread(home.path("out"));
  for (let count = 0; count < 25; count++) {
    output.add("line\n".repeat(10_000));
    output.take();
  }
  expect(readdirSync(home.path("out")).filter((name) => name.endsWith(".log"))).toHaveLength(20);
});

test("the sweep takes only old output folders whose process is dead", async ({ home }) => {
  const dead = String(spawnSync(process.execPath, ["-v"]).pid);
  home.write("out/recent/.brigade-owner", dead);
  utimesSync(home.write("out/abandoned/.brigade-owner", dead), 0, 0);
  utimesSync(home.write("out/alive/.brigade-owner", String(process.pid)), 0, 0);
  utimesSync(home.write("out/foreign/notes.txt", "mine"), 0, 0);
  await new OutputFolder(home.path("out/own")).sweepSiblings();
  expect(readdirSync(home.path("out")).sort()).toEqual(["alive", "foreign", "recent"]);
});
