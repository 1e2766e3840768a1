import {
  applyEdits,
  createScanner,
  type Edit,
  findNodeAtLocation,
  type JSONPath,
  modify,
  type Node,
  parseTree,
} from "jsonc-parser";

/** Sets one value in JSON with comments, or removes a key for `undefined`. A last step of -1 appends to a list. */
export function withValue(text: string, path: JSONPath, value: unknown): string {
  if (!parseTree(text)) return withValue(`${text}${text === "" || text.endsWith("\n") ? "" : "\n"}{}\n`, path, value);
  // Of a key that is there twice, readers take the last and `modify` the first.
  const [first, second] = propertiesAt(text, path);
  if (first && (second || value === undefined)) return withValue(withoutProperty(text, first), path, value);
  return value === undefined ? text : applyEdits(text, editsFor(text, path, value));
}

/** `modify` reformats the lines around its change, and moves a neighbour's comment, so it is left only the lists. */
function editsFor(text: string, path: JSONPath, value: unknown): Edit[] {
  const tree = parseTree(text);
  const node = tree && findNodeAtLocation(tree, path);
  if (node) {
    const content = laidOut(value, indentAt(text, node.offset), stepOf(text));
    return [{ offset: node.offset, length: node.length, content }];
  }
  const key = path.at(-1);
  const parent = tree && findNodeAtLocation(tree, path.slice(0, -1));
  if (typeof key === "string" && !parent) return editsFor(text, path.slice(0, -1), { [key]: value });
  if (typeof key === "string" && parent?.type === "object") return addition(text, parent, key, value);
  const step = stepOf(text);
  const formattingOptions = { insertSpaces: step !== "\t", tabSize: step === "\t" ? 4 : step.length, eol: "\n" };
  return modify(text, path, value, { formattingOptions });
}

/** A new last property, after any comments, with a trailing comma if the one before it has one. */
function addition(text: string, object: Node, key: string, value: unknown): Edit[] {
  const insert = (offset: number, content: string): Edit => ({ offset, length: 0, content });
  const last = object.children?.at(-1);
  const trailingComma = last && commaAfter(text, last);
  const name = `${JSON.stringify(key)}: `;
  const close = endOf(object) - 1;
  const lastBreak = text.indexOf("\n", text.slice(0, close).trimEnd().length);
  const closesOnOwnLine = lastBreak !== -1 && lastBreak < close;
  if (last && !(closesOnOwnLine && text.slice(object.offset, last.offset).includes("\n"))) {
    const property = name + JSON.stringify(value);
    return [trailingComma ? insert(trailingComma + 1, `${property},`) : insert(endOf(last), `,${property}`)];
  }

  const outer = indentAt(text, object.offset);
  const step = stepOf(text);
  const indent = last ? indentAt(text, last.offset) : outer + step;
  const lines = `\n${indent}${name}${laidOut(value, indent, step)}${trailingComma ? "," : ""}`;
  const comma = last && !trailingComma ? [insert(endOf(last), ",")] : [];
  return [...comma, closesOnOwnLine ? insert(lastBreak, lines) : insert(close, `${lines}\n${outer}`)];
}

function endOf({ offset, length }: Node): number {
  return offset + length;
}

function laidOut(value: unknown, indent: string, step: string): string {
  return JSON.stringify(value, null, step).replaceAll("\n", `\n${indent}`);
}

function indentAt(text: string, offset: number): string {
  return /^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", offset) + 1))?.[0] ?? "";
}

/** One level of the file's own indentation. */
function stepOf(text: string): string {
  return /^(\t| +)"/m.exec(text)?.[1] ?? "  ";
}

function propertiesAt(text: string, path: JSONPath): Node[] {
  const tree = parseTree(text);
  const parent = tree && findNodeAtLocation(tree, path.slice(0, -1));
  if (parent?.type !== "object") return [];
  return parent.children?.filter((property) => property.children?.[0]?.value === path.at(-1)) ?? [];
}

/** `modify` would take the neighbours' comments too, and leave a trailing comma standing alone. */
function withoutProperty(text: string, property: Node): string {
  const siblings = property.parent?.children ?? [];
  const previous = siblings[siblings.indexOf(property) - 1];
  const comma = commaAfter(text, property) ?? (previous && commaAfter(text, previous));
  const lineStart = text.slice(0, property.offset).replace(/\n?[ \t]*$/, "").length;
  // The line break stays unless one follows, since it may end a comment.
  const aloneOnItsLines = /^,?\n/.test(text.slice(endOf(property)));
  const offset = aloneOnItsLines ? lineStart : property.offset;
  return applyEdits(text, [
    { offset, length: endOf(property) - offset, content: "" },
    ...(comma === undefined ? [] : [{ offset: comma, length: 1, content: "" }]),
  ]);
}

function commaAfter(text: string, node: Node): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(endOf(node));
  scanner.scan();
  return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
}
