import type { Command } from "./command.ts";

export const redo: Command = {
  name: "redo",
  description: "Return what the last /undo or /rewind took back",
  async run({ args, kit, signal }) {
    if (args) return "`/redo` takes no argument. Send it again to go further. Nothing was changed.";
    const { bringBack } = await import("../session/features/undo/travel.ts");
    return bringBack(kit, signal);
  },
};
