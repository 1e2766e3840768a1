import { sharedEnds } from "./splice.ts";

interface Line {
  indent: string;
  body: string;
  trailing: string;
}

/**
 * After a lenient match: makes the change from `oldText` to `newText` in `actual`, the file's own spelling of
 * `oldText`, whose indentation, quotes and trailing spaces stay. Undefined when a new line's depth would be a guess.
 */
export function restyle(actual: string, oldText: string, newText: string): string | undefined {
  const actualLines = actual.split("\n").map(parse);
  const oldLines = oldText.split("\n").map(parse);
  const reindent = indentMap(oldLines, actualLines);
  const origins = lineOrigins(oldText.split("\n"), newText.split("\n"));
  const result: string[] = [];
  for (const [index, line] of newText.split("\n").map(parse).entries()) {
    const origin = origins[index] ?? -1;
    const [old, own] = [oldLines[origin], actualLines[origin]];
    const model = index === 0 ? [oldLines[0], actualLines[0]] : [old, own];
    const sameDepth = model[0]?.body !== "" && model[0]?.indent === line.indent;
    const indent = line.body === "" ? "" : sameDepth ? model[1]?.indent : reindent(line.indent);
    if (indent === undefined) return undefined;
    result.push(indent + (old && own ? carryOver(old, line, own) : line.body + line.trailing));
  }
  return result.join("\n");
}

function parse(line: string): Line {
  let end = line.length;
  while (line[end - 1] === " " || line[end - 1] === "\t") end--;
  const indent = /^[ \t]*/.exec(line.slice(0, end))?.[0] ?? "";
  return { indent, body: line.slice(indent.length, end), trailing: line.slice(end) };
}

/** `old.body` and `own.body` differ in quote style at most, so their offsets agree. */
function carryOver(old: Line, changed: Line, own: Line): string {
  const { prefix, suffix } = sharedEnds(old.body, changed.body);
  const middle = changed.body.slice(prefix, changed.body.length - suffix);
  const body = own.body.slice(0, prefix) + middle + own.body.slice(own.body.length - suffix);
  const keepsTrailing = changed.trailing === old.trailing && (changed.body === "") === (old.body === "");
  return body + (keepsTrailing ? own.trailing : changed.trailing);
}

/** For each new line, the index of the old line that it keeps or changes, or -1. */
function lineOrigins(oldLines: string[], newLines: string[]): number[] {
  if (oldLines.length === newLines.length) return newLines.map((_, index) => index);
  const { prefix, suffix } = sharedEnds(oldLines, newLines);
  let next = prefix;
  return newLines.map((line, index) => {
    if (index < prefix) return index;
    if (index >= newLines.length - suffix) return index + oldLines.length - newLines.length;
    const found = line.trim() === "" ? -1 : oldLines.indexOf(line, next);
    if (found === -1 || found >= oldLines.length - suffix) return -1;
    next = found + 1;
    return found;
  });
}

/** Learns from the matched lines how the model's indentation translates to the file's. */
function indentMap(oldLines: Line[], actualLines: Line[]): (indent: string) => string | undefined {
  const pairs = oldLines.flatMap((line, index) =>
    line.body === "" ? [] : [{ from: line.indent, to: actualLines[index]?.indent ?? "" }],
  );
  if (pairs.every(({ from, to }) => from === to)) return (indent) => indent;
  // A first line without indentation may only have been quoted from its first word.
  const sure = pairs.length > 1 && oldLines[0]?.body !== "" && pairs[0]?.from === "" ? pairs.slice(1) : pairs;
  const rule = linearRule(pairs) ?? linearRule(sure);
  return (indent) => {
    const known = new Set(sure.filter(({ from }) => from === indent).map(({ to }) => to));
    if (known.size > 0) return known.size === 1 ? [...known][0] : undefined;
    return rule?.(indent);
  };
}

/** A shift and a scale, such as "four spaces to a tab, one level deeper", that explains every pair. */
function linearRule(pairs: { from: string; to: string }[]): ((indent: string) => string | undefined) | undefined {
  const [first] = pairs;
  if (!first) return undefined;
  const fromUnit = pairs.find(({ from }) => from !== "")?.from[0];
  const toUnit = pairs.find(({ to }) => to !== "")?.to[0];
  const other = pairs.find(({ from }) => from.length !== first.from.length);
  const sameUnit = fromUnit === undefined || toUnit === undefined || fromUnit === toUnit;
  let scale = sameUnit ? 1 : first.to.length / first.from.length;
  if (other) scale = (other.to.length - first.to.length) / (other.from.length - first.from.length);
  const rule = (indent: string): string | undefined => {
    const width = first.to.length + (indent.length - first.from.length) * scale;
    const unit = toUnit ?? indent[0] ?? " ";
    const comparable = [...indent].every((character) => character === (fromUnit ?? unit));
    return comparable && Number.isInteger(width) && width >= 0 ? unit.repeat(width) : undefined;
  };
  return scale > 0 && pairs.every(({ from, to }) => rule(from) === to) ? rule : undefined;
}
