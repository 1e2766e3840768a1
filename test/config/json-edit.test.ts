import fc from "fast-check";
import { parse } from "jsonc-parser";
import { expect, test } from "vitest";
import { withValue } from "../../src/config/json-edit.ts";

const key = fc.constantFrom("a", "b", "c", 'quo"te');
const gap = fc.constantFrom("", " ", "\n  ", " /* note, } */ ", " // note\n");
const file = fc
  .tuple(fc.array(fc.tuple(gap, key, fc.nat(9), gap), { maxLength: 4 }), fc.boolean(), gap)
  .map(([entries, trailingComma, last]) => {
    const members = entries.map(([before, name, n, after]) => `${before}${JSON.stringify(name)}: {"n": ${n}}${after}`);
    return `{${members.join(",")}${trailingComma && members.length > 0 ? "," : ""}${last}}`;
  });

function strictly(text) {
  const errors = [];
  const value = parse(text, errors, { allowTrailingComma: true });
  expect(errors, text).toEqual([]);
  return value;
}

test("setting or removing a key changes that key alone, and leaves valid JSON", () => {
  const property = fc.property(file, key, fc.option(fc.string(), { nil: undefined }), (text, name, value) => {
    expect(strictly(withValue(text, [name], value))).toEqual({ ...strictly(text), [name]: value });
  });
  fc.assert(property, { seed: 7, numRuns: 1000 });
});

test("every comment between the entries is kept", () => {
  const comments = (text) => text.match(/note/g)?.length;
  const property = fc.property(file, key, fc.constantFrom(1, undefined), (text, name, value) => {
    expect(comments(withValue(text, [name], value))).toBe(comments(text));
  });
  fc.assert(property, { seed: 7, numRuns: 500 });
});

test("a removed entry leaves no empty line", () => {
  expect(withValue('{\n  "a": 1,\n  "b": 2\n}\n', ["b"], undefined)).toBe('{\n  "a": 1\n}\n');
});

test("a file of comments alone gets its first value below them", () => {
  expect(withValue("// mine", ["a"], 1)).toBe('// mine\n{\n  "a": 1\n}\n');
});

test("a new entry follows the file's indentation, and leaves its neighbour's line and comment as they are", () => {
  const before = '{\n\t"rulers": [80,100] // mine\n\t// "old": 1\n}\n';
  const after = '{\n\t"rulers": [80,100], // mine\n\t// "old": 1\n\t"a": {\n\t\t"b": 1\n\t}\n}\n';
  expect(withValue(before, ["a", "b"], 1)).toBe(after);
});

test("adding an entry to others and removing it gives the same text back", () => {
  const filled = file.filter((text) => text.includes(":"));
  const property = fc.property(filled, fc.jsonValue(), (text, value) => {
    expect(withValue(withValue(text, ["new"], value), ["new"], undefined)).toBe(text);
  });
  fc.assert(property, { seed: 7, numRuns: 1000 });
});
