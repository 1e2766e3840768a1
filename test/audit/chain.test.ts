import { spawnSync } from "node:child_process";
import { appendFileSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import fc from "fast-check";
import { headPath, seal } from "../../src/audit/chain.ts";
import { verifyChain } from "../../src/audit/chain-reader.ts";
import { appendToChain } from "../../src/audit/chain-writer.ts";
import { test as base, expect } from "../support/fixtures.ts";

const add = (chain: string, id: string) =>
  appendToChain(chain, { event: "start", thread: "t", mode: "ask", id, tool: "bash", startedAt: 0, subject: "é" });

const test = base.extend<{ chain: string }>({
  chain: async ({ home }, use) => {
    const chain = home.path("audit/shop.jsonl");
    for (const id of ["a", "b", "c", "d"]) await add(chain, id);
    await use(chain);
  },
});

function rewrite(chain: string, change: (lines: string[]) => (string | undefined)[]) {
  const lines = change(readFileSync(chain, "utf8").trimEnd().split("\n"));
  writeFileSync(chain, lines.map((line) => `${line}\n`).join(""));
}

function resealed(text = "") {
  const { hash: _, ...record } = JSON.parse(text);
  return seal({ ...record, tool: "ls" }).text;
}

const TAMPERING: [string, (lines: string[]) => (string | undefined)[], number | undefined][] = [
  ["a changed line", ([a, b, c, d]) => [a, b?.replace("bash", "read"), c, d], 2],
  ["a changed line with a new hash", ([a, b, c, d]) => [a, resealed(b), c, d], 3],
  ["a changed last line with a new hash", ([a, b, c, d]) => [a, b, c, resealed(d)], 4],
  ["a removed first line", (lines) => lines.slice(1), 1],
  ["a removed line", ([a, , c, d]) => [a, c, d], 2],
  ["reordered lines", ([a, b, c, d]) => [a, c, b, d], 2],
  ["a repeated line", ([a, b, c, d]) => [a, b, b, c, d], 3],
  ["a line cut to look torn", ([a, b, c, d]) => [a, b?.slice(0, 30), c, d], 2],
  ["a removed end", (lines) => lines.slice(0, 2), undefined],
  ["an emptied file", () => [], undefined],
];

test.for(TAMPERING)("%s is found, and later writes do not heal it", async ([, change, line], { chain }) => {
  rewrite(chain, change);
  const { ok, problems } = await verifyChain(chain);
  expect([ok, problems[0]?.line]).toEqual([false, line]);
  await add(chain, "e");
  expect((await verifyChain(chain)).ok).toBe(false);
});

test("a change to any one byte is found", async ({ chain }) => {
  const bytes = readFileSync(chain);
  const flip = fc.asyncProperty(fc.nat(bytes.length - 1), fc.integer({ min: 1, max: 255 }), async (at, mask) => {
    writeFileSync(
      chain,
      bytes.map((byte, index) => (index === at ? byte ^ mask : byte)),
    );
    expect((await verifyChain(chain)).ok).toBe(false);
  });
  await fc.assert(flip, { seed: 6, numRuns: 200 });
});

test("a line that a crash tore is not tampering, before or after the next write", async ({ chain }) => {
  appendFileSync(chain, Buffer.from('{"v":1,"seq":5,"subject":"é').subarray(0, -1));
  expect(await verifyChain(chain)).toMatchObject({ ok: true, records: 4, tornLines: [5] });
  await add(chain, "e");
  expect(await verifyChain(chain)).toMatchObject({ ok: true, records: 5, tornLines: [5] });
});

test("a whole last line that is cut to look torn is tampering", async ({ chain }) => {
  writeFileSync(chain, readFileSync(chain).subarray(0, -40));
  expect((await verifyChain(chain)).problems).toEqual([{ problem: "It lacks its last 1 record, of 4." }]);
});

test("a crash between the line and the head, with the lock held, costs nothing", async ({ chain }) => {
  const head = readFileSync(headPath(chain));
  await add(chain, "e");
  writeFileSync(headPath(chain), head);
  writeFileSync(`${chain}.lock`, String(spawnSync(process.execPath, ["--version"]).pid));
  await add(chain, "f");
  expect(await verifyChain(chain)).toMatchObject({ ok: true, records: 6 });
});

test("a removed head is reported", async ({ chain }) => {
  rmSync(headPath(chain));
  expect((await verifyChain(chain)).problems[0]?.problem).toContain(".head file is missing");
});

test("format 1 still verifies", async () => {
  const fixture = fileURLToPath(new URL("../fixtures/audit/format-1.jsonl", import.meta.url));
  expect(await verifyChain(fixture)).toMatchObject({ ok: true, records: 3 });
});
