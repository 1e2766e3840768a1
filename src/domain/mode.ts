/** From the strictest to the loosest. */
export const MODE_IDS = ["plan", "ask", "accept-edits", "auto", "full-access"] as const;

export type Mode = (typeof MODE_IDS)[number];

export const DEFAULT_MODE: Mode = "ask";

/** In the order of the editor's picker. */
export const MODES: Record<Mode, { name: string; description: string }> = {
  ask: { name: "Ask", description: "Asks before edits, and before commands that may change something" },
  "accept-edits": { name: "Accept edits", description: "Edits the workspace freely; asks before commands" },
  plan: { name: "Plan", description: "Reads and plans; changes nothing" },
  auto: { name: "Auto", description: "Edits freely and runs commands in a sandbox; asks to leave it" },
  "full-access": { name: "Full access", description: "Runs everything that no deny rule covers" },
};

export function isMode(value: unknown): value is Mode {
  return MODE_IDS.some((id) => id === value);
}
