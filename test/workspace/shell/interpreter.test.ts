import { spawnSync } from "node:child_process";
import { findProgram } from "../../../src/workspace/processes/programs.ts";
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

const pwsh = findProgram("pwsh", process.env);

test.skipIf(!pwsh).for([
  [`Write-Output "é 日本" # note`, 0, /é 日本/],
  ["node -e 'process.exit(7)'; echo on", 0, /on/],
  ["[pscustomobject]@{ shown = 1 }; node -e 'process.exit(7)'", 7, /shown/],
  ["[pscustomobject]@{ shown = 1 }; Get-Item missing-file", 1, /shown.*missing-file/s],
  ["echo a |", 1, /empty pipe/],
  ["Read-Host name", 1, /NonInteractive/],
] as const)("in a real PowerShell, %s ends with %d and loses no output", ([command, code, output], { home }) => {
  const [file, ...args] = commandLine(
    { name: "PowerShell", file: pwsh },
    { command, joined: false, saveScript: (text, extension) => home.write(`script.${extension}`, text) },
  );
  const env = { ...process.env, NO_COLOR: "1", POWERSHELL_TELEMETRY_OPTOUT: "1" };
  const { status, stdout, stderr } = spawnSync(file, args, { encoding: "utf8", env });
  expect(stdout + stderr).toMatch(output);
  expect(status).toBe(code);
});
