import { join } from "node:path";

/** Windows runs a batch file, such as npx.cmd, only through cmd.exe, which has no safe quoting. */
export function spawnable(program: string, args: string[]): [string, string[]] {
  if (process.platform !== "win32" || !/\.(cmd|bat)$/i.test(program)) return [program, args];
  if ([program, ...args].some((word) => /["%^&|<>\r\n]/.test(word)))
    throw new Error(
      `${program} is a batch file, whose arguments cannot hold " % ^ & | < or >. Name the program itself.`,
    );
  return [join(process.env.SystemRoot ?? "C:\\Windows", "System32", "cmd.exe"), ["/d", "/c", "call", program, ...args]];
}
