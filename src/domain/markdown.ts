import { pathToFileURL } from "node:url";

function backticksAround(text: string, atLeast: number): string {
  let longest = atLeast - 1;
  for (const [run] of text.matchAll(/`+/g)) longest = Math.max(longest, run.length);
  return "`".repeat(longest + 1);
}

/** A code block that nothing in `text` can close. */
export function fenced(text: string, language = ""): string {
  const fence = backticksAround(text, 3);
  return `${fence}${language}\n${text}${text.endsWith("\n") ? "" : "\n"}${fence}`;
}

/** A code span that nothing in `text` can close. */
export function inlineCode(text: string): string {
  const line = text.replace(/[\r\n]+/g, " ");
  const ticks = backticksAround(line, 1);
  const padding = ticks.length > 1 ? " " : "";
  return `${ticks}${padding}${line}${padding}${ticks}`;
}

/** Makes text show as it is inside Markdown prose. */
export function escapeMarkdown(text: string): string {
  return text.replace(/[\\`*_[\]<>|~]/g, "\\$&");
}

export function unescapeMarkdown(markdown: string): string {
  return markdown.replace(/\\([\\`*_[\]<>|~])/g, "$1");
}

/** A link that an editor opens at the line. */
export function fileLink(label: string, path: string, line?: number): string {
  const url = pathToFileURL(path).href.replaceAll("(", "%28").replaceAll(")", "%29");
  return line === undefined
    ? `[${escapeMarkdown(label)}](${url})`
    : `[${escapeMarkdown(label)}:${line}](${url}#L${line})`;
}
