import type { Command } from "./command.ts";

export const undo: Command = { name: "undo", description: "Not available yet", run: () => "Not available yet." };
