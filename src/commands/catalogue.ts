import type { Kit } from "../session/kit.ts";
import type { Command } from "./command.ts";
import { help } from "./help.ts";
import { status } from "./status.ts";

export const BUILT_IN_COMMANDS: readonly Command[] = [help(commandsOf), status];

export async function commandsOf(_kit: Kit): Promise<Command[]> {
  return [...BUILT_IN_COMMANDS];
}
