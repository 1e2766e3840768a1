import type { Command } from "./command.ts";

export const activity: Command = {
  name: "activity",
  description: "Not available yet",
  run: () => "Not available yet.",
};
