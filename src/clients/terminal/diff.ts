import type { Diff } from "@agentclientprotocol/sdk/unstable";
import { structuredPatch } from "diff";
import { hanging, moreLines } from "./lines.ts";
import { dim, green, type Paint, red } from "./style.ts";

const DIFF_MS = 500;
const PAINTS: Record<string, Paint> = { "+": green, "-": red };

interface Row {
  number?: number;
  sign: string;
  text: string;
}

/** Long lines are wrapped, since their ends are being approved too. */
export function diffLines(diff: Diff, width: number, maxRows: number): string[] {
  const rows = rowsOf(diff);
  const digits = String(rows.reduce((most, { number = 0 }) => Math.max(most, number), 0)).length;
  const lines = rows.slice(0, maxRows).flatMap(({ number = "", sign, text }) => {
    const paint = PAINTS[sign] ?? dim;
    return hanging(`${dim(String(number).padStart(digits))} ${paint(sign)} `, text.replace(/\r$/, ""), width, paint);
  });
  return rows.length > maxRows ? [...lines, moreLines(rows.length - maxRows)] : lines;
}

function rowsOf({ oldText, newText }: Diff): Row[] {
  const before = oldText ?? "";
  const patch = structuredPatch("", "", before, newText, "", "", { context: 2, timeout: DIFF_MS });
  if (!patch) return [...wholeText("-", before), ...wholeText("+", newText)];
  return patch.hunks.flatMap(({ oldStart, newStart, lines }, index) => {
    let [oldNumber, newNumber] = [oldStart, newStart];
    const rows = lines.map((line): Row => {
      const [sign, text] = [line.charAt(0), line.slice(1)];
      if (sign === "\\") return { sign: " ", text: text.trim() };
      if (sign === "-") return { number: oldNumber++, sign, text };
      if (sign === " ") oldNumber++;
      return { number: newNumber++, sign, text };
    });
    return index === 0 ? rows : [{ sign: "⋮", text: "" }, ...rows];
  });
}

function wholeText(sign: string, text: string): Row[] {
  return text.split("\n").map((line, index) => ({ number: index + 1, sign, text: line }));
}
