import type { Kit } from "../session/kit.ts";
import type { Command } from "./command.ts";

export async function skillCommands(_kit: Kit): Promise<Command[]> {
  return [];
}
