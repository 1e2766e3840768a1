import type { Command } from "./command.ts";

export const mcp: Command = { name: "mcp", description: "Not available yet", run: () => "Not available yet." };
