import { expect, test } from "vitest";
import { nativePath, windowsObstacle, withoutAliases } from "../../src/domain/windows-paths.ts";
import { toMention } from "../../translator/prompt.ts";

test.each([
  ["/c/work/a.ts", "C:/work/a.ts"],
  ["/d", "D:/"],
  ["/c:/work", "C:/work"],
  ["\\\\?\\c:\\work", "c:\\work"],
  ["//./C:/work", "C:/work"],
  ["\\\\?\\UNC\\host\\share\\a", "\\\\host\\share\\a"],
  ["/code/a", "/code/a"],
  ["c/a", "c/a"],
])("%s is %s on Windows, and itself elsewhere", (given, native) => {
  expect(nativePath(given, true)).toBe(native);
  expect(nativePath(given, false)).toBe(given);
});

test.each([
  "C:\\w\\private\\a.txt",
  "C:\\w\\private.\\a.txt. .",
  "C:\\w\\private::$INDEX_ALLOCATION\\a.txt::$DATA",
  "\\\\?\\C:\\w\\private\\a.txt:note",
])("to a rule, %s is the plain file on Windows, and itself elsewhere", (path) => {
  expect(withoutAliases(path, true)).toBe("C:\\w\\private\\a.txt");
  expect(withoutAliases(path, false)).toBe(path);
});

const FOLDERS = ["C:\\w", "\\\\nas\\team\\shop", "\\\\wsl$\\Ubuntu"];

test.each([
  ["C:\\w\\a.txt::$DATA", "hidden stream"],
  ["C:\\w\\private.\\a.txt", "dot or a space"],
  ["C:\\w\\a.txt ", "dot or a space"],
  ["C:\\w\\NUL", "for a device"],
  ["C:\\w\\com1\\a.txt", "for a device"],
  ["\\\\.\\pipe\\x", "device path"],
  ["\\\\?\\GLOBALROOT\\Device\\x", "device path"],
  ["\\\\other\\team\\a.txt", "network share"],
  ["\\\\nas\\team2\\a.txt", "network share"],
])("%s is not opened: %s", (path, why) => expect(windowsObstacle(path, FOLDERS)).toContain(why));

test.each([
  ...["C:\\", "c:\\w\\.env", "D:\\x\\console.ts", "C:\\w\\aux.ts", "C:\\w\\com10"],
  ...["\\\\NAS\\Team\\shop\\a.txt", "\\\\wsl$\\Ubuntu\\home\\a"],
])("%s goes on to the gate", (path) => expect(windowsObstacle(path, FOLDERS)).toBeUndefined());

test.each([
  ["file:///C:/my%20work/a.ts", "C:\\my work\\a.ts"],
  ["file:///c%3A/work/a.ts", "c:\\work\\a.ts"],
  ["file://C:\\work\\a.ts", "C:\\work\\a.ts"],
  ["file://nas/team/a.ts", "\\\\nas\\team\\a.ts"],
  ["\\\\nas\\team\\a.ts", "\\\\nas\\team\\a.ts"],
  ["\\\\?\\C:\\work\\a.ts", "C:\\work\\a.ts"],
  ["/C:/work/a.ts", "C:/work/a.ts"],
])("a mention of %s is %s", (uri, path) => {
  expect(toMention(`${uri}#L2:3`, undefined, true)).toMatchObject({ path, name: "a.ts", lines: { first: 2, last: 3 } });
});
