import { listed } from "../../domain/text.ts";
import type { LocatedEdit } from "./edits.ts";
import { applySplices, lineAt, narrowed, type Splice } from "./splice.ts";

const MOST_DIFF_CHARACTERS = 6000;

/** "line 3", or "lines 3-5 and 9": where the splices stand in the new text. */
export function changedLines(before: string, splices: readonly Splice[]): string {
  const after = applySplices(before, splices);
  const ranges = new Set<string>();
  let shift = 0;
  for (const splice of splices.slice(0, 10)) {
    const { start, end, text } = narrowed(before, splice);
    const first = lineAt(after, start + shift);
    const last = first + lineAt(text, text.length - 1) - 1;
    ranges.add(first === last ? `${first}` : `${first}-${last}`);
    shift += text.length - (end - start);
  }
  const named = listed(splices.length > 10 ? [...ranges, "more"] : [...ranges]);
  return `${/^\d+$/.test(named) ? "line" : "lines"} ${named}`;
}

export function leniencyNotes(edits: readonly LocatedEdit[]): string[] {
  return edits.flatMap(({ index, ignoring }) =>
    ignoring ? [`edits[${index}] matched only when ignoring ${ignoring}; the file's own style was kept.`] : [],
  );
}

/** A short diff, or undefined where it would be long. */
export async function briefDiff(before: string, after: string): Promise<string | undefined> {
  const { structuredPatch } = await import("diff");
  const patch = structuredPatch("", "", before, after, "", "", { context: 1, timeout: 1000 });
  const diff = patch?.hunks.flatMap((hunk) => [`@@ line ${hunk.newStart}`, ...hunk.lines]).join("\n");
  return diff && diff.length <= MOST_DIFF_CHARACTERS ? diff : undefined;
}
