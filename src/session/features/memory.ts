import type { Inbox } from "../../domain/inbox.ts";
import { MemoryStore } from "../../memory/store.ts";
import type { Feature } from "../feature.ts";
import type { Kit } from "../kit.ts";

export class Memory implements Feature {
  readonly store: MemoryStore;
  readonly inbox: Inbox;

  constructor({ thread }: Kit) {
    this.store = new MemoryStore(thread.home, thread.workspace.root);
    this.inbox = this.store.inbox;
  }

  close(): void {}
}
