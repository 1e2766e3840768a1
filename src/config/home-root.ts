import { homedir } from "node:os";
import { join, resolve } from "node:path";

/** Editors pass `BRIGADE_HOME` on as typed, so a leading `~` is expanded here. */
export function homeRoot(): string {
  const chosen = process.env.BRIGADE_HOME;
  return chosen ? resolve(chosen.replace(/^~(?=$|[\\/])/, () => homedir())) : join(homedir(), ".brigade");
}
