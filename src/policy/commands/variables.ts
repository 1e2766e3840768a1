import { words } from "./steps.ts";

const HARMLESS_SETTINGS = new Set(
  words(`CI NODE_ENV DEBUG NO_COLOR FORCE_COLOR CLICOLOR TERM COLUMNS LINES TZ LANG LC_ALL LC_CTYPE LC_COLLATE
    RUST_BACKTRACE RUST_LOG CARGO_TERM_COLOR PYTHONUNBUFFERED PYTHONDONTWRITEBYTECODE GOOS GOARCH CGO_ENABLED`),
);

const HARMLESS_TO_SHOW = new Set(
  words(
    "HOME PATH PWD OLDPWD USER LOGNAME SHELL TMPDIR OSTYPE HOSTNAME EDITOR RANDOM VIRTUAL_ENV GOPATH JAVA_HOME BASH_VERSION",
  ),
);

/** By convention a lower-case name is the script's own. These few are read by programs, or hold credentials. */
function isScriptVariable(name: string): boolean {
  return /^[a-z][a-z\d_]*$/.test(name) && !/proxy|^npm_|^yarn_|token|secret|passw|key/.test(name);
}

/** `PATH`, `LD_PRELOAD`, `GIT_DIR` and countless others change what a program does, so only known names pass. */
export function isHarmlessAssignment(name: string, value: string | undefined, exported: boolean): boolean {
  if (name === "PAGER" || name === "GIT_PAGER") return value === "cat" || value === "";
  if (HARMLESS_SETTINGS.has(name)) return value !== undefined && !value.includes("..") && !value.startsWith("/");
  return !exported && isScriptVariable(name);
}

/** The environment holds tokens under any name, so only known names pass. */
export function isHarmlessToShow(name: string): boolean {
  return (
    /^[\d?#$!@*-]$/.test(name) || HARMLESS_SETTINGS.has(name) || HARMLESS_TO_SHOW.has(name) || isScriptVariable(name)
  );
}
