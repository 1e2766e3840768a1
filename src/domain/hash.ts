import { createHash } from "node:crypto";

/** In hex. Stored names and ids are cut from it, so it must never change. */
export function sha256(data: string | Uint8Array): string {
  return createHash("sha256").update(data).digest("hex");
}
