import type { Implementation } from "@agentclientprotocol/sdk/unstable";

/** What some editors do that no capability tells. */
export interface Quirks {
  /** It reads the disk but its write replaces the buffer, so a write through it would lose unsaved text unseen. */
  writesOverUnsavedText: boolean;
  /** It hears of commands only once it has drawn a loaded thread, which is some time after the response. */
  missesCommandsAfterLoad: boolean;
}

export function quirksOf(client?: Implementation | null): Quirks {
  const name = client?.name ?? "";
  return { writesOverUnsavedText: /codecompanion/i.test(name), missesCommandsAfterLoad: name === "zed" };
}
