import fc from "fast-check";
import { addedMark, Redactor } from "../../src/audit/redact.ts";
import { expect, test } from "../support/fixtures.ts";
import { GITHUB_TOKEN } from "./support.ts";

const { redact } = new Redactor(["plain words/in a key"]);

test.for([
  [`url = https://x.test/?k=plain%20words%2Fin%20a%20key`, "url = https://x.test/?k=[REDACTED:known-key]"],
  [`"${GITHUB_TOKEN}",`, '"[REDACTED:github-token]",'],
  ["postgres://app:s3cr3tpw@db/shop", "postgres://app:[REDACTED:password]@db/shop"],
  ["DB_PASSWORD=hunter22\nPORT=80", "DB_PASSWORD=[REDACTED:password-or-key]\nPORT=80"],
  [
    "1\t-----BEGIN PRIVATE KEY-----\n2\tMIIEvQIBADANBgkqhkiG9w0\n3\t-----END PRIVATE KEY-----",
    "1\t[REDACTED:private-key]",
  ],
])("%s is redacted, once", ([text = "", expected = ""]) => {
  expect(redact(text)).toBe(expected);
  expect(redact(expected)).toBe(expected);
});

test.for([
  "const token = s3Token;",
  "secret: oauth2Secret,",
  "password = pbkdf2_hash",
  "token: uint32_t",
  "MAX_TOKEN = 0x7fffffff",
  "const apiKey = process.env.API_KEY_V2;",
  "password: z.string().min(8)",
  '"jsonwebtoken": "^9.0.2"',
  "commit 40c0168f3a9d2b7e5c1f8a6d4e2b0c9f7a5d3e1b",
  "Ask ada@example.com or call +44 20 7946 0958",
])("%s is left as it is", (text) => {
  expect(redact(text)).toBe(text);
});

test("personal data is hidden on request, and numbers that only look like it are not", () => {
  const personal = new Redactor([], { personalData: true }).redact;
  expect(personal("ada@example.com, +44 20 7946 0958, (555) 010-0199, 4111 1111 1111 1111")).toBe(
    "[REDACTED:email], [REDACTED:phone], [REDACTED:phone], [REDACTED:card]",
  );
  const code = "git@github.com:a/b icon@2x.png react@18.2.0 1735689600000 4111111111111112 2026-12-25 192.168.100.200";
  expect(personal(code)).toBe(code);
});

test("a pattern that is broken is reported, and one that never ends withholds the text", () => {
  const own = new Redactor([], { patterns: ["ACME-\\d+", "(", "x*", "^(a+)+$"] });
  expect(own.problems).toEqual([expect.stringContaining("Unterminated group")]);
  expect(own.redact("see ACME-12")).toBe("see [REDACTED:pattern]");
  expect(own.redact(`${"a".repeat(60)}!`)).toContain("withheld");
});

test("a known key is gone, whatever stands around it", () => {
  const gone = fc.property(fc.string(), fc.string(), (before, after) => {
    expect(redact(`${before}plain words/in a key${after}`)).not.toContain("plain words");
  });
  fc.assert(gone, { seed: 6 });
});

// Quadratic work on a million characters would run into the test's time limit.
test.for([
  "a",
  "1 ",
  "a@",
  "a.",
  "sk-",
  "eyJaaaaaaaa.",
  "token=",
  "://a:",
  "secret for a ",
  "-----BEGIN PRIVATE KEY-----",
  "Bearer ",
])("a million characters of %j get through", (piece) => {
  const text = piece.repeat(1_000_000 / piece.length);
  expect(new Redactor(["k3y-k3y-k3y"], { personalData: true }).redact(`${text}\nk3y-k3y-k3y`)).toMatch(/known-key\]$/);
});

test("only a mark that the text did not hold as often is new", () => {
  expect(addedMark("b [REDACTED:email]", "a [REDACTED:email]")).toBeUndefined();
  expect(addedMark("[REDACTED:email] [REDACTED:email]", "[REDACTED:email]")).toBe("[REDACTED:email]");
  expect(addedMark('censor: "[REDACTED]"')).toBeUndefined();
});
