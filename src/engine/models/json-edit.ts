import {
  applyEdits,
  createScanner,
  findNodeAtLocation,
  type JSONPath,
  modify,
  type Node,
  parseTree,
} from "jsonc-parser";

const FORMAT = { formattingOptions: { insertSpaces: true, tabSize: 2, eol: "\n" } };

/** Sets one value in JSON with comments, or removes a key for `undefined`. A last step of -1 appends to a list. */
export function withValue(text: string, path: JSONPath, value: unknown): string {
  if (!parseTree(text)) return withValue(`${text}${text === "" || text.endsWith("\n") ? "" : "\n"}{}\n`, path, value);
  // Of a key that is there twice, readers take the last and `modify` the first.
  const [first, second] = propertiesAt(text, path);
  if (first && (second || value === undefined)) return withValue(withoutProperty(text, first), path, value);
  return value === undefined ? text : applyEdits(text, modify(text, path, value, FORMAT));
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
  const aloneOnItsLines = /^,?\n/.test(text.slice(property.offset + property.length));
  const offset = aloneOnItsLines ? lineStart : property.offset;
  return applyEdits(text, [
    { offset, length: property.offset + property.length - offset, content: "" },
    ...(comma === undefined ? [] : [{ offset: comma, length: 1, content: "" }]),
  ]);
}

function commaAfter(text: string, node: Node): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(node.offset + node.length);
  scanner.scan();
  return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
}
