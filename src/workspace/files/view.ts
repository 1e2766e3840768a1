import type { ToolOutcome } from "../../domain/tool-call.ts";
import { doesNotExist, sizeOf, type Target } from "./disk.ts";
import { detectEncoding, UTF8 } from "./encoding.ts";
import { IMAGE_LIMITS, isTooLarge, sniffImage } from "./image.ts";
import { page, type Range, streamText } from "./page.ts";
import type { Snapshot, TextSnapshot } from "./snapshot.ts";
import { lineCount } from "./splice.ts";

export interface ViewOptions extends Range {
  seesImages: boolean;
  signal: AbortSignal;
}

const BUFFER_NOTES: Partial<Record<TextSnapshot["buffer"], string>> = {
  unsaved: "This is the editor's unsaved text. Commands see the older file on disk.",
  conflicting:
    "Conflict: this is the editor's unsaved text, and the file on disk has changed separately. Ask the user to save or reload it before you edit it.",
  garbled: "This is the file on disk. The editor holds other text, which it decodes differently.",
  silent: "The editor did not answer, so this is the file on disk, without any unsaved text.",
};

/** What a model is shown of a file of any kind, always bounded. */
export async function view(target: Target, file: Snapshot, options: ViewOptions): Promise<ToolOutcome> {
  if (file.kind === "missing") throw new Error(await doesNotExist(target));
  if (file.kind === "binary") return viewBinary(target, file.bytes, file.stats.size, options);
  if (file.kind === "text") {
    const { name } = file.document.encoding;
    const lines = await page([file.text], options, lineCount(file.text));
    return outcomeOf(lines, [BUFFER_NOTES[file.buffer], name === UTF8.name ? undefined : `Read as ${name}.`]);
  }
  const encoding = await detectEncoding(wholeCharacters(file.start));
  if (!encoding) return viewBinary(target, file.start, file.stats.size, options);
  const lines = await page(streamText(target.real, encoding, options.signal), options);
  return outcomeOf(lines, [`The file is ${sizeOf(file.stats.size)}. To find a part, use grep, or bash with tail.`]);
}

function outcomeOf(text: string, notes: (string | undefined)[]): ToolOutcome {
  return { text: [text, ...notes.flatMap((note) => (note ? [`[${note}]`] : []))].join("\n") };
}

/** The start of a file may end inside a character, which would make it look like another encoding. */
function wholeCharacters(start: Buffer): Buffer {
  if (start.includes(0)) return start;
  const end = start.findLastIndex((byte) => byte < 0x30 || (byte >= 0xc2 && !start.includes(0x0a)));
  return end > 0 ? start.subarray(0, end) : start;
}

function viewBinary({ name }: Target, bytes: Buffer, length: number, { seesImages }: ViewOptions): ToolOutcome {
  const image = sniffImage(bytes);
  if (!image) {
    const start = bytes.toString("hex", 0, 16).replace(/..(?!$)/g, "$& ");
    return { text: `${name} is a binary file of ${sizeOf(length)}, starting ${start}. Inspect it with a command.` };
  }
  if (!image.size) return { text: `${name} starts like ${image.mimeType}, but is damaged.` };
  const { width, height } = image.size;
  const text = `${name} is an image (${image.mimeType}, ${width}x${height}, ${sizeOf(length)}).`;
  if (!seesImages) return { text: `${text} This model cannot see images.` };
  if (isTooLarge(image, length)) {
    return {
      text: `${text} The limits are ${IMAGE_LIMITS}: read a smaller copy.`,
    };
  }
  return { text, images: [{ type: "image", mimeType: image.mimeType, data: bytes.toString("base64") }] };
}
