import { execFileSync } from "node:child_process";
import { truncateSync } from "node:fs";
import { describe, expect } from "vitest";
import { latin1, test } from "./project.ts";

const numbered = (count: number, end = "\n") => Array.from({ length: count }, (_, n) => `é ${n + 1}${end}`).join("");

describe("text", () => {
  test.for([
    ["\ufeffa\r\n\r\nb", {}, "1\ta\n2\t\n3\tb"],
    ["", {}, "[The file is empty.]"],
    ["a\nb\nc\n", { offset: 2, limit: 1 }, "2\tb\n[Lines 2-2 of 3. Continue with offset=3.]"],
    ["a\nb\nc\n", { offset: 2, limit: 2 }, "2\tb\n3\tc"],
  ] as const)("%j with %j", async ([text, range, expected], { project }) => {
    project.write("f", text);
    expect(await project.shown("f", range)).toBe(expected);
  });

  test("pages are bounded by lines and by size, whatever the limit", async ({ project }) => {
    project.writeAll({ short: numbered(3000), wide: `${"x".repeat(1000)}\n`.repeat(100) });
    expect(await project.shown("short", { limit: 9999 })).toMatch(
      /\[Lines 1-2000 of 3000. Continue with offset=2001.]$/,
    );
    expect(await project.shown("wide")).toMatch(/\[Lines 1-49 of 100. Continue with offset=50.]$/);
    await expect(project.view("short", { offset: 3001 })).rejects.toThrow("the file has 3,000 lines");
  });

  test("a minified bundle is cut between characters, and can still be edited", async ({ project }) => {
    project.write("min.js", `a${"😀".repeat(500_000)};var v=1`);
    const text = await project.shown("min.js");
    expect([text.length < 2300, text.isWellFormed()]).toEqual([true, true]);
    expect(text).toContain("offset=1 limit=1");
    expect((await project.shown("min.js", { limit: 1 })).length).toBeGreaterThan(50_000);
    await project.edit("min.js", ["v=1", "v=2"]);
    expect(project.read("min.js").slice(-10)).toBe("😀;var v=2");
  });

  test.for(["utf8", "utf16le"] as const)("a large %s file is paged from the disk", async (encoding, { project }) => {
    project.write("log", Buffer.from(`\ufeff${numbered(1_100_000, "\r\n")}`, encoding));
    expect(await project.shown("log", { limit: 1 })).toMatch(/^1\té 1\n/);
    expect(await project.shown("log", { offset: 1_099_999 })).toMatch(/^1099999\té 1099999\n1100000\té 1100000\n\[The/);
    await expect(project.planEdit("log", ["a", "b"])).rejects.toThrow("over the limit of 10 MB");
  });

  test("a log too large for any string gives its first page", async ({ project }) => {
    truncateSync(project.write("log", numbered(50_000)), 2 ** 30);
    expect(await project.shown("log")).toContain(
      "2000\té 2000\n[Lines 1-2000. Continue with offset=2001.]\n[The file is 1 GB.",
    );
  });
});

describe("what is not text", () => {
  test("a binary file is described, and not changed", async ({ project }) => {
    project.write("a.out", latin1("\x7fELF\0\x01"));
    expect(await project.shown("a.out")).toContain("binary file of 6 bytes, starting 7f 45 4c 46 00 01.");
    await expect(project.planWrite("a.out", "x")).rejects.toThrow("is a binary file");
  });

  test("a folder, a missing file and a path through a file are named", async ({ project }) => {
    project.write("src/index.ts", "");
    await expect(project.view("src")).rejects.toThrow("src is a folder");
    await expect(project.view("src/indx.ts")).rejects.toThrow('src/indx.ts does not exist. Did you mean "index.ts"?');
    await expect(project.planEdit("new.ts", ["", "a"])).rejects.toThrow("To create it, use write");
    await expect(project.overwrite("src/index.ts/a", "")).rejects.toThrow(/Cannot (open|write) src\/index.ts\/a/);
  });

  test.skipIf(process.platform === "win32")("a named pipe is not opened", async ({ project }) => {
    execFileSync("mkfifo", [project.path("pipe")]);
    await expect(project.view("pipe")).rejects.toThrow("pipe is a named pipe");
    await expect(project.planWrite("pipe", "a")).rejects.toThrow("pipe is a named pipe");
  });

  const png = (size: string) => `\x89PNG\r\n\x1a\n\0\0\0\rIHDR${size}`;

  test.for([
    ["image/png", png("\0\0\0\x03\0\0\0\x02")],
    ["image/gif", "GIF89a\x03\0\x02\0"],
    ["image/jpeg", "\xff\xd8\xff\xe0\0\x04ab\xff\xc0\0\x11\x08\0\x02\0\x03"],
    ["image/webp", "RIFF\0\0\0\0WEBPVP8X\0\0\0\0\0\0\0\0\x02\0\0\x01\0\0"],
  ])("%s goes only to a model that sees", async ([mimeType, header], { project }) => {
    project.write("picture", latin1(header));
    const { text, images } = await project.view("picture");
    expect(text).toContain("3x2");
    expect(images).toEqual([{ type: "image", mimeType, data: latin1(header).toString("base64") }]);
    expect(await project.view("picture", { seesImages: false })).toEqual({
      text: `${text} This model cannot see images.`,
    });
  });

  test.for([
    ["read a smaller copy", png("\0\0\x30\0\0\0\0\x02")],
    ["read a smaller copy", png("\0\0\0\x03\0\0\0\x02").padEnd(4_000_000)],
    ["is damaged", png("")],
  ])("an image that a provider would refuse is held back (%#)", async ([message, bytes], { project }) => {
    project.write("picture", latin1(bytes));
    expect(await project.view("picture")).toEqual({ text: expect.stringContaining(message) });
  });
});
