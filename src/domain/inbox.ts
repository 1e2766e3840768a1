export interface InboxItem {
  /** Short, and unique across the inboxes. */
  id: string;
  kind: "memory" | "skill";
  title: string;
  /** All that accepting it would store. */
  text: string;
  created: string;
}

/** Proposals that wait for the user. No tool can reach `accept`. */
export interface Inbox {
  list(): Promise<InboxItem[]>;
  /** Gives the file that now holds it. Throws a `Failure` for an unknown id. */
  accept(id: string): Promise<string>;
  reject(id: string): Promise<void>;
}
