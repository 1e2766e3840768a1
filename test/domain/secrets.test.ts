import fc from "fast-check";
import { expect, test } from "vitest";
import { findSecrets } from "../../src/domain/secrets.ts";

const noise = (length: number) => "aB3dE6gH9k".repeat(8).slice(0, length);
const found = (text: string) => findSecrets(text).map(({ start, end }) => text.slice(start, end));

test.each([
  ["key ", `sk-ant-api03-${noise(40)}`, " here"],
  ["", `ghp_${noise(36)}`, "."],
  ["id=", `AKIA${"Q7".repeat(8)}`, "&x"],
  ["Authorization: Bearer ", noise(30), "\n"],
  ["postgres://app:", "tiger", "@db/games"],
  ['{"api_key": "', noise(20), '"}'],
  ["DB_PASSWORD=", "hunter2", "\n"],
  ["the password for the staging database is ", "hunter2", ""],
  ["a\n", `-----BEGIN RSA PRIVATE KEY-----\n${noise(64)}\n-----END RSA PRIVATE KEY-----`, "\nb"],
])("finds exactly the secret after %j", (before, secret, after) => {
  expect(found(before + secret + after)).toEqual([secret]);
});

test.each([
  "const token = await fetchToken(user1);",
  "password: string; secret: Uint8Array;",
  "apiKey = process.env.S3_API_KEY",
  "The API key is OPENAI_KEY_2",
  "postgres://user:$PASSWORD@localhost:5432/db",
  '"jsonwebtoken": "^9.0.2-beta1"',
  "task-runner-with-a-long-name-2 sk-spinner-double-bounce-2",
  "commit 3fa9c1d2e4b53fa9c1d2e4b53fa9c1d2e4b53fa9",
])("leaves %j alone", (text) => expect(found(text)).toEqual([]));

test("a megabyte of near misses is scanned", () => {
  for (const piece of ["eyJ", "sk-", "://a:", "token=", "token of a ", "-----BEGIN PRIVATE KEY-----", "Bearer "])
    expect(findSecrets(piece.repeat(1e6 / piece.length))).toEqual([]);
});

test("finds are in order and never overlap", () => {
  const piece = fc.constantFrom(" ", "token=", `ghp_${noise(36)}`, "://a:", "@", "Bearer ", noise(20));
  const property = fc.property(fc.array(piece), (pieces) => {
    const edges = findSecrets(pieces.join("")).flatMap(({ start, end }) => [start, end]);
    expect(edges).toEqual(edges.toSorted((a, b) => a - b));
  });
  fc.assert(property, { seed: 1 });
});
