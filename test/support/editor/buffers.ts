import { isUtf8 } from "node:buffer";
import { existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, isAbsolute, relative, sep } from "node:path";
import type { ReadTextFileRequest, WriteTextFileRequest } from "@agentclientprotocol/sdk";
import { diffWordsWithSpace } from "diff";
import { RpcError } from "./rpc.ts";

/** `true` is Zed's default tidying; a function is a formatter that runs after it. */
export type FormatOnSave = boolean | ((text: string) => string);

interface Stored {
  text: string;
  encoding: "utf8" | "utf16le" | "latin1";
  bom: boolean;
  crlf: boolean;
}

/** Buffers with the losses and surprises of Zed 0.226. Paths are absolute. */
export class Buffers {
  readonly #unsaved = new Map<string, string>();
  readonly #stale = new Map<string, string>();
  readonly #lastRead = new Map<string, string>();
  readonly #formatOnSave: FormatOnSave;

  constructor(formatOnSave: FormatOnSave) {
    this.#formatOnSave = formatOnSave;
  }

  text(path: string): string {
    return this.#unsaved.get(path) ?? this.#stale.get(path) ?? load(path).text;
  }

  type(path: string, text: string): void {
    this.#unsaved.set(path, toLf(text));
  }

  goStale(path: string): () => void {
    this.#stale.set(path, this.text(path));
    return () => void this.#stale.delete(path);
  }

  save(path: string, typed = this.text(path)): void {
    const { encoding, bom, crlf } = load(path);
    let text = typed;
    if (this.#formatOnSave) text = text.replace(/[ \t]+$/gm, "").replace(/(?<=[^\n])\n*$/, "\n");
    if (typeof this.#formatOnSave === "function") text = this.#formatOnSave(text);
    if (crlf) text = text.replaceAll("\n", "\r\n");
    if (encoding === "latin1") text = text.replace(/[\u{100}-\u{10ffff}]/gu, (sign) => `&#${sign.codePointAt(0)};`);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, bom ? `\ufeff${text}` : text, encoding);
    this.#unsaved.delete(path);
    this.#stale.delete(path);
  }

  read({ path, line, limit }: ReadTextFileRequest, project: string): { content: string } {
    if (!isInside(project, path)) throw new RpcError(-32002, "Resource not found", { uri: path });
    const text = this.text(path);
    this.#lastRead.set(path, text);
    const start = (line ?? 1) - 1;
    if (start >= text.split("\n").length) throw new RpcError(-32602, "Attempting to read beyond the end of the file");
    return {
      content: text
        .split(/(?<=\n)/)
        .slice(start, start + (limit ?? Infinity))
        .join(""),
    };
  }

  /** The write is a diff against the agent's last read, and does not renew that base. */
  write({ path, content }: WriteTextFileRequest, project: string): object {
    if (!isInside(project, path)) throw new RpcError(-32603, "invalid path");
    const current = this.text(path);
    this.save(path, merge(this.#lastRead.get(path) ?? current, current, toLf(content)));
    return {};
  }
}

function isInside(project: string, path: string): boolean {
  const way = relative(project, path);
  return isAbsolute(path) && !isAbsolute(way) && way.split(sep)[0] !== "..";
}

function toLf(text: string): string {
  return text.replace(/\r\n?/g, "\n");
}

function load(path: string): Stored {
  if (!existsSync(path)) return { text: "", encoding: "utf8", bom: false, crlf: false };
  if (statSync(path).isDirectory()) throw new RpcError(-32603, "Is a directory");
  const bytes = readFileSync(path);
  const wide = bytes[0] === 0xff && bytes[1] === 0xfe;
  if (!wide && bytes.includes(0)) throw new RpcError(-32603, "Binary files are not supported");
  const encoding = wide ? "utf16le" : isUtf8(bytes) ? "utf8" : "latin1";
  const raw = bytes.toString(encoding);
  const bom = raw.startsWith("\ufeff");
  return { text: toLf(bom ? raw.slice(1) : raw), encoding, bom, crlf: raw[raw.indexOf("\n") - 1] === "\r" };
}

/** Keeps both sides' insertions and honours both sides' deletions, with no notion of a conflict. */
function merge(base: string, current: string, written: string): string {
  if (base === current) return written;
  const sides = [changes(base, current), changes(base, written)];
  let merged = "";
  for (let at = 0; at <= base.length; at++) {
    for (const side of sides) merged += side.inserted.get(at) ?? "";
    if (!sides.some((side) => side.deleted.has(at))) merged += base.charAt(at);
  }
  return merged;
}

function changes(base: string, changed: string): { inserted: Map<number, string>; deleted: Set<number> } {
  const inserted = new Map<number, string>();
  const deleted = new Set<number>();
  let at = 0;
  for (const { value, added, removed } of diffWordsWithSpace(base, changed)) {
    if (added) inserted.set(at, value);
    else if (removed) for (const end = at + value.length; at < end; at++) deleted.add(at);
    else at += value.length;
  }
  return { inserted, deleted };
}
