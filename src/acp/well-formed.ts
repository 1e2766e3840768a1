/** Strict parsers refuse a line with half a surrogate pair, which is all that `JSON.stringify` writes as `\ud…`. */
export function wellFormed(line: Uint8Array): Uint8Array | string {
  const bytes = Buffer.from(line.buffer, line.byteOffset, line.byteLength);
  if (!bytes.includes("\\ud")) return line;
  return bytes
    .toString()
    .replace(/\\(?:ud[89a-f][\da-f]{2}|.)/g, (escaped) => (escaped.length === 6 ? "\uFFFD" : escaped));
}
