// biome-ignore-all lint/suspicious/noControlCharactersInRegex: control characters are this file's subject

const ANY_CONTROL = /[\x00-\x08\x0b-\x1f\x7f-\x9f]/;
const TO_FIRST_COLUMN = /\x1b\[[01]?G/g;
/** CSI; then strings such as titles and links, which a newline also ends so that a stray one hides little; then the rest. */
const ESCAPE = /\x1b(?:\[[0-?]*[ -/]*[@-~]?|[\]PX^_][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[ -/]*[0-~]?)/g;
const UNFINISHED_ESCAPE = /\x1b(?:\[[0-?]*[ -/]*|[\]PX^_][^\x07\x1b\n]*\x1b?|[ -/]*)$/;
const UNPRINTABLE = /[\x00-\x07\x0b\x0c\x0e-\x1f\x7f-\x9f]+/g;

/** A command's output as plain text: no colours or control codes, and of a redrawn line only its last state. */
export function cleanOutput(text: string): string {
  if (!ANY_CONTROL.test(text)) return text;
  // NUL separates names in the output of `find -print0` and `git -z`, which must not run together.
  const plain = text.replace(TO_FIRST_COLUMN, "\r").replace(ESCAPE, "").replace(/\0+/g, "␀").replace(UNPRINTABLE, "");
  return /[\r\x08]/.test(plain) ? plain.split("\n").map(lastState).join("\n") : plain;
}

/** The escape sequence that `text` stops in the middle of, or nothing. */
export function unfinishedEscape(text: string): string {
  return UNFINISHED_ESCAPE.exec(text.slice(-2048))?.[0] ?? "";
}

function lastState(line: string): string {
  const drawn = line.split("\r").findLast((part) => part.trim() !== "") ?? line.replaceAll("\r", "");
  if (!drawn.includes("\b")) return drawn;
  const kept: string[] = [];
  for (const character of drawn) {
    if (character === "\b") kept.pop();
    else kept.push(character);
  }
  return kept.join("");
}
