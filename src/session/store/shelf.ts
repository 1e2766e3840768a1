import { join } from "node:path";
import type { Home } from "../../config/home.ts";

export function threadFile(home: Home, workspaceRoot: string, id: string): string {
  return join(home.forWorkspace("sessions", workspaceRoot), `${id}.jsonl`);
}
