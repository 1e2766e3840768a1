export const MAX_RESULT_LENGTH = 40_000;

/** As many of the first lines as fit in a tool's result. */
export function fitting(lines: readonly string[]): string[] {
  let length = 0;
  const over = lines.findIndex((line) => {
    length += line.length + 1;
    return length > MAX_RESULT_LENGTH;
  });
  return lines.slice(0, over === -1 ? undefined : over);
}

/** A name on one line, so that it cannot pass for several results. */
export function printable(name: string): string {
  return /\p{Cc}/u.test(name) ? JSON.stringify(name) : name;
}

/** A result, then each note in brackets. */
export function withNotes(body: string, notes: readonly (string | undefined | false)[]): string {
  const bracketed = notes.flatMap((note) => (note ? [`[${note}]`] : []));
  return [body, bracketed.join("\n")].filter((part) => part !== "").join("\n\n");
}
