import type { Command } from "./command.ts";

export const remember: Command = {
  name: "remember",
  description: "Not available yet",
  run: () => "Not available yet.",
};
