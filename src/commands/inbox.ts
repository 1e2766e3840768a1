import type { Command } from "./command.ts";

export const inbox: Command = { name: "inbox", description: "Not available yet", run: () => "Not available yet." };
