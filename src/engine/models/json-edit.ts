import { applyEdits, findNodeAtLocation, type JSONPath, modify, parseTree } from "jsonc-parser";

const FORMAT = { formattingOptions: { insertSpaces: true, tabSize: 2, eol: "\n" } };

/** Sets one value in JSON with comments, or removes it for `undefined`. A last step of -1 appends to a list. */
export function withValue(text: string, path: JSONPath, value: unknown): string {
  let edited = parseTree(text) ? text : `${text}${text === "" || text.endsWith("\n") ? "" : "\n"}{}\n`;
  // Of a key that is there twice, readers take the last and `modify` the first.
  while (occurrences(edited, path) > 1) edited = applyEdits(edited, modify(edited, path, undefined, FORMAT));
  return applyEdits(edited, modify(edited, path, value, FORMAT));
}

function occurrences(text: string, path: JSONPath): number {
  const tree = parseTree(text);
  const parent = tree && findNodeAtLocation(tree, path.slice(0, -1));
  if (parent?.type !== "object") return 0;
  return parent.children?.filter((property) => property.children?.[0]?.value === path.at(-1)).length ?? 0;
}
