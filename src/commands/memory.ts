import type { Command } from "./command.ts";

export const memory: Command = { name: "memory", description: "Not available yet", run: () => "Not available yet." };
