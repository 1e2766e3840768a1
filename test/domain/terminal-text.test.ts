import fc from "fast-check";
import { expect, test } from "vitest";
import { cleanOutput } from "../../src/domain/terminal-text.ts";

test.each([
  ["colours", "\x1b[1;31mred\x1b[0m \x1b[38:5:9mtoo\x1b(B\x1b[m", "red too"],
  ["a progress bar", "10%\r50%\r100%\ndone", "100%\ndone"],
  ["a bar redrawn by column", "\x1b[2K\x1b[1Gone\x1b[2K\x1b[Gtwo", "two"],
  ["a bar that is blanked at the end", "a 9%\r     \r", "a 9%"],
  ["CRLF", "a\r\n\r\nb\r\r\n", "a\n\nb\n"],
  ["a spinner", "wait |\b/\b-\bok", "wait ok"],
  ["a link", "\x1b]8;;file:///a\x1b\\name\x1b]8;;\x07!", "name!"],
  ["a title that never ends", "\x1b]0;title\nnext", "\nnext"],
  ["names split by NUL", "a\0b\0", "a␀b␀"],
  ["tabs and other scripts", "\té 日本 🙂\n", "\té 日本 🙂\n"],
])("%s comes out as plain text", (_, raw, clean) => {
  expect(cleanOutput(raw)).toBe(clean);
});

test("no control code and no line is lost or left, whatever the input", () => {
  const unit = fc.constantFrom(..."\x1b[]\\;0mG\r\n\b\x07\0\x9b a🙂");
  fc.assert(
    fc.property(fc.string({ unit, maxLength: 40 }), (raw) => {
      const clean = cleanOutput(raw);
      expect(clean.replaceAll("\n", "")).not.toMatch(/\p{Cc}/u);
      expect(clean.split("\n")).toHaveLength(raw.split("\n").length);
      expect(clean.isWellFormed()).toBe(true);
    }),
    { seed: 1, numRuns: 1000 },
  );
});
