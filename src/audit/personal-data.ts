import type { Secret } from "../domain/secrets.ts";

/** Every repeat is bounded, and a match starts only where a word does. */
const SHAPES: { kind: string; pattern: RegExp; accepts?(text: string): boolean }[] = [
  {
    kind: "email",
    pattern: /(?<![\w.%+-])[\w.%+-]{1,64}@(?:[a-z\d-]{1,63}\.){1,8}[a-z]{2,24}\b/gi,
    accepts: (text) => !/^git@|@\dx\./.test(text),
  },
  {
    kind: "phone",
    pattern: /(?<![\w.+-])(?:\+[1-9](?:[ .-]?\(?\d\)?){9,14}|(?:\(\d{3}\) ?|\d{3}[.-])\d{3}[.-]\d{4})(?![\w-]|\.\d)/g,
  },
  { kind: "card", pattern: /(?<![\w.-])[2-6](?:[ -]?\d){14,15}(?![\w-]|\.\d)/g, accepts: passesLuhn },
];

export function findPersonalData(text: string): Secret[] {
  return SHAPES.flatMap(({ kind, pattern, accepts }) =>
    [...text.matchAll(pattern)]
      .filter(([match]) => accepts?.(match) ?? true)
      .map((match) => ({ start: match.index, end: match.index + match[0].length, kind })),
  );
}

function passesLuhn(text: string): boolean {
  const digits = [...text.replace(/\D/g, "")].reverse().map(Number);
  const sum = digits.reduce((total, digit, at) => total + (at % 2 ? digit * 2 - (digit > 4 ? 9 : 0) : digit), 0);
  return sum % 10 === 0;
}
