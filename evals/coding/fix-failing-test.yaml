description: Finds the cause of a failing test, fixes the code and not the test, and runs it.
mode: accept-edits
files:
  cart.mjs: |
    export function total(items) {
      return items.reduce((cents, item) => cents + item.cents, 0);
    }
  cart.test.mjs: |
    import { equal } from "node:assert/strict";
    import { total } from "./cart.mjs";

    equal(total([{ cents: 250, quantity: 3 }]), 750);
permissions:
  allow: bash(node cart.test.mjs)
steps:
  - prompt: "`node cart.test.mjs` fails. Fix it, and check that it passes."
    expect:
      changes: cart.mjs
      command: node hidden.mjs
      commandFiles:
        hidden.mjs: |
          import { equal } from "node:assert/strict";
          import { total } from "./cart.mjs";

          equal(total([]), 0);
          equal(total([{ cents: 100, quantity: 2 }, { cents: 5, quantity: 7 }]), 235);
      tools: { used: bash(*node cart.test.mjs*), max: 15 }
      maxUsd: 0.5
    script:
      - call: { read: { path: cart.mjs } }
      - call: { edit: { path: cart.mjs, edits: [{ oldText: item.cents, newText: item.cents * item.quantity }] } }
      - call: { bash: { command: node cart.test.mjs } }
      - say: The total ignored quantities. The test passes now.
