import { spawnSync } from "node:child_process";
import { commandLine, findInterpreter } from "../../../src/workspace/shell/interpreter.ts";
import { expect, test } from "../../support/fixtures.ts";

test.for(["bash", "sh", "Git Bash"] as const)("given two pipes, %s keeps both streams in order", (name, { home }) => {
  const [file, ...args] = commandLine(
    { name, file: name === "sh" ? "/bin/sh" : findInterpreter().file },
    {
      command: String.raw`echo one; echo two >&2; printf '%s\n' 'a\\"b' # note`,
      joined: false,
      saveScript: (text, extension) => home.write(`script.${extension}`, text),
    },
  );
  expect(spawnSync(file, args, { encoding: "utf8" }).stdout).toBe('one\ntwo\na\\\\"b\n');
});

test("PowerShell gets the command in a file, so that no quoting applies", ({ home }) => {
  const command = `Write-Output "é $env:A"`;
  const argv = commandLine(
    { name: "PowerShell", file: "pwsh" },
    { command, joined: false, saveScript: (text, extension) => home.write(`script.${extension}`, text) },
  );
  expect(argv.slice(-2)).toEqual(["-File", home.path("script.ps1")]);
  expect(home.read("script.ps1").split("\n")).toContain(command);
  expect(home.read("script.ps1")[0]).toBe("\uFEFF");
});
