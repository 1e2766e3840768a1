/** The literal pieces between a pattern's wildcards. `\*` is a star and `\\` a backslash. */
function piecesOf(pattern: string): string[] {
  const pieces = [""];
  for (const [token] of pattern.matchAll(/\\[*\\]|./gs)) {
    if (token === "*") pieces.push("");
    else pieces[pieces.length - 1] += token.slice(-1);
  }
  return pieces;
}

/** `*` stands for any text. Takes time in proportion to the text, however many stars there are. */
export function matchesWildcard(pattern: string, text: string): boolean {
  const [first = "", ...rest] = piecesOf(pattern);
  const last = rest.pop();
  if (last === undefined) return text === first;
  if (!text.startsWith(first)) return false;
  let position = first.length;
  for (const piece of rest) {
    const found = text.indexOf(piece, position);
    if (found < 0) return false;
    position = found + piece.length;
  }
  return text.length - last.length >= position && text.endsWith(last);
}

/** Whether some text that begins with `start` could match. */
export function couldMatchWildcard(pattern: string, start: string): boolean {
  const [first = "", ...rest] = piecesOf(pattern);
  return first.startsWith(start) || (rest.length > 0 && start.startsWith(first));
}

export function hasWildcard(pattern: string): boolean {
  return piecesOf(pattern).length > 1;
}

/** The pattern that matches this text and no other. */
export function escapeWildcards(text: string): string {
  return text.replace(/[*\\]/g, "\\$&");
}
