/** Replaces the code units from `start` up to `end`. Lists of splices are in order and do not overlap. */
export interface Splice {
  start: number;
  end: number;
  text: string;
}

const DIFF_TIMEOUT_MS = 2000;

export function applySplices(text: string, splices: readonly Splice[]): string {
  let result = "";
  let done = 0;
  for (const splice of splices) {
    result += text.slice(done, splice.start) + splice.text;
    done = splice.end;
  }
  return result + text.slice(done);
}

export function replaceAll(before: string, after: string): Splice[] {
  return [{ start: 0, end: before.length, text: after }];
}

/** The 1-based line that holds the offset. */
export function lineAt(text: string, offset: number): number {
  let line = 1;
  for (let at = text.indexOf("\n"); at !== -1 && at < offset; at = text.indexOf("\n", at + 1)) line++;
  return line;
}

export function lineCount(text: string): number {
  return text === "" ? 0 : lineAt(text, text.length - 1);
}

/** How many items two sequences share at the start, and how many more at the end. */
export function sharedEnds(a: ArrayLike<string>, b: ArrayLike<string>): { prefix: number; suffix: number } {
  const most = Math.min(a.length, b.length);
  let prefix = 0;
  while (prefix < most && a[prefix] === b[prefix]) prefix++;
  let suffix = 0;
  while (suffix < most - prefix && a[a.length - 1 - suffix] === b[b.length - 1 - suffix]) suffix++;
  return { prefix, suffix };
}

/** The same change, without what it would put back unchanged at either end. */
export function narrowed(text: string, splice: Splice): Splice {
  const old = text.slice(splice.start, splice.end);
  let { prefix, suffix } = sharedEnds(old, splice.text);
  if (/[\ud800-\udbff]/.test(old.charAt(prefix - 1))) prefix--;
  if (/[\udc00-\udfff]/.test(old.charAt(old.length - suffix))) suffix--;
  return {
    start: splice.start + prefix,
    end: splice.end - suffix,
    text: splice.text.slice(prefix, splice.text.length - suffix),
  };
}

/** The same change as one splice for each run of changed lines. */
export async function byChangedLines(text: string, splice: Splice): Promise<Splice[]> {
  const old = text.slice(splice.start, splice.end);
  if (!old.includes("\n")) return [splice];
  const { diffLines } = await import("diff");
  const parts = diffLines(old, splice.text, { timeout: DIFF_TIMEOUT_MS });
  if (!parts) return [splice];
  const runs: Splice[] = [];
  let at = splice.start;
  for (const { value, added, removed } of parts) {
    const end = added ? at : at + value.length;
    if (added || removed) {
      const run = runs.at(-1)?.end === at ? runs.pop() : undefined;
      runs.push({ start: run?.start ?? at, end, text: (run?.text ?? "") + (added ? value : "") });
    }
    at = end;
  }
  return runs;
}
