import type { Command } from "./command.ts";

export const rewind: Command = { name: "rewind", description: "Not available yet", run: () => "Not available yet." };
