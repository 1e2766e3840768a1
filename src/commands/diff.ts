import type { Command } from "./command.ts";

export const diff: Command = { name: "diff", description: "Not available yet", run: () => "Not available yet." };
