import type { Command } from "./command.ts";

export const skills: Command = { name: "skills", description: "Not available yet", run: () => "Not available yet." };
