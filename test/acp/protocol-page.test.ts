import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { expect, test } from "vitest";

test("the protocol page names every stable method and update", () => {
  const { $defs } = createRequire(import.meta.url)("@agentclientprotocol/sdk/schema/v1/schema.json");
  const page = readFileSync(new URL("../../docs/protocol.md", import.meta.url), "utf8");
  const methods = Object.values($defs).flatMap((definition) => definition["x-method"] ?? []);
  const updates = $defs.SessionUpdate.oneOf.map(({ properties }) => properties.sessionUpdate.const);
  expect(methods.length + updates.length).toBeGreaterThan(30);
  expect([...new Set([...methods, ...updates])].filter((name) => !page.includes(`\`${name}\``))).toEqual([]);
});
