import type { Command } from "./command.ts";

export const forget: Command = { name: "forget", description: "Not available yet", run: () => "Not available yet." };
