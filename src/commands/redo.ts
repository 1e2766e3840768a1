import type { Command } from "./command.ts";

export const redo: Command = { name: "redo", description: "Not available yet", run: () => "Not available yet." };
