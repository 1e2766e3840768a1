import { existsSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";

const PAGE = new URL("../../docs/security.md", import.meta.url);
const page = readFileSync(PAGE, "utf8");
const textOf = (link) => readFileSync(new URL(link, PAGE), "utf8");

test("every promise on the security page names a test that exists", () => {
  const rows = page.split("\n").filter((line) => /^\| (?!Promise \|)/.test(line));
  expect(rows.length).toBeGreaterThan(0);
  const unproven = rows.filter((row) => {
    const [, name, file] =
      /\| \[(.+)\]\((\.\.\/test\/.+\.test\.ts)\) \|$/.exec(row.slice(row.lastIndexOf(" | "))) ?? [];
    return !name || !textOf(file).includes(`"${name}",`);
  });
  expect(unproven).toEqual([]);
});

test("every link on the security page leads to a file and a heading", () => {
  const anchorsIn = (file) =>
    [...textOf(file).matchAll(/^#+ (.+)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-"),
    );
  const links = [...page.matchAll(/\]\(([^)#]+)(?:#([^)]+))?\)/g)];
  expect(links.length).toBeGreaterThan(0);
  const broken = links.filter(
    ([, file, anchor]) => !existsSync(new URL(file, PAGE)) || (anchor && !anchorsIn(file).includes(anchor)),
  );
  expect(broken.map(([link]) => link)).toEqual([]);
});
