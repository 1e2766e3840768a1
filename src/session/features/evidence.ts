import type { Feature } from "../feature.ts";
import type { Kit } from "../kit.ts";

export class Evidence implements Feature {
  readonly kit: Kit;

  constructor(kit: Kit) {
    this.kit = kit;
  }

  close(): void {}
}
