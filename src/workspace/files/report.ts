import { clip, listed } from "../../domain/text.ts";
import type { Disclosure, LocatedEdit } from "./edits.ts";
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

/** Tells the model what the file holds, when that is not what was written. */
export async function savedDifferently(written: string, now: string, file: Disclosure): Promise<string> {
  const lead = `${file.name} changed further as it was saved, probably by the editor's formatter.`;
  const { structuredPatch } = await import("diff");
  const patch = file.quotable && structuredPatch("", "", written, now, "", "", { context: 1, timeout: 1000 });
  const hunks = patch ? patch.hunks.flatMap((hunk) => [`@@ line ${hunk.newStart}`, ...hunk.lines]) : [];
  const diff = hunks.map((line) => clip(line, 500)).join("\n");
  return diff === "" || diff.length > MOST_DIFF_CHARACTERS
    ? `${lead} Read it before you edit it again.`
    : `${lead} It now differs from what you wrote like this:\n${diff}`;
}
