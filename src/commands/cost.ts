import type { Command } from "./command.ts";

export const cost: Command = { name: "cost", description: "Not available yet", run: () => "Not available yet." };
