import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import type { ContentBlock } from "@agentclientprotocol/sdk/unstable";

const MENTION = /(?<=^|[\s(])@(?:"([^"\n]+)"|(\S+))/g;

export function mentionOf(path: string): string {
  return /\s/.test(path) ? `@"${path}"` : `@${path}`;
}

/** The text as typed, then a link for each `@path` that exists. Any other `@word` is only a word. */
export function toPrompt(text: string, cwd: string): ContentBlock[] {
  const names = [...text.matchAll(MENTION)].flatMap(([, quoted, bare = ""]) => {
    const readings = quoted ? [quoted] : [bare, bare.replace(/[.,;:!?)]+$/, "")];
    return readings.find((name) => name && existsSync(resolve(cwd, name))) ?? [];
  });
  const links = [...new Set(names)].map(
    (name): ContentBlock => ({ type: "resource_link", name, uri: pathToFileURL(resolve(cwd, name)).href }),
  );
  return [{ type: "text", text }, ...links];
}
