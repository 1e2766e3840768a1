description: Writes a test that passes on the right code, and catches a planted bug.
mode: accept-edits
files:
  leap.mjs: |
    export const isLeap = (year) => year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);
permissions:
  allow: [bash(node leap.test.mjs), bash(node --test leap.test.mjs)]
steps:
  - prompt: Write thorough tests for leap.mjs in leap.test.mjs, to be run with `node leap.test.mjs`.
    expect:
      changes: leap.test.mjs
      command: node hidden.mjs
      commandFiles:
        hidden.mjs: |
          import { equal, notEqual } from "node:assert/strict";
          import { spawnSync } from "node:child_process";
          import { writeFileSync } from "node:fs";

          const status = () => spawnSync(process.execPath, ["leap.test.mjs"]).status;
          equal(status(), 0, "the tests fail on the right code");
          writeFileSync("leap.mjs", "export const isLeap = (year) => year % 4 === 0;");
          notEqual(status(), 0, "the tests miss the rule for centuries");
    script:
      - call:
          write:
            path: leap.test.mjs
            content: |
              import { deepEqual } from "node:assert/strict";
              import { isLeap } from "./leap.mjs";

              deepEqual([2023, 2024, 1900, 2000].map(isLeap), [false, true, false, true]);
      - say: I added the tests.
