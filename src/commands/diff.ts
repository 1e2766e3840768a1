import type { Command } from "./command.ts";

export const diff: Command = {
  name: "diff",
  description: "Show what the last turn changed, or the Nth from last",
  hint: "[N]",
  async run({ args, kit }) {
    const { recordedTurns, turnCount } = await import("../session/features/undo/travel.ts");
    const { describeTurn } = await import("../session/features/undo/diff.ts");
    const turns = await recordedTurns(kit);
    const turn = turns.at(-turnCount(args || "1", turns));
    return turn && describeTurn(kit, turn);
  },
};
