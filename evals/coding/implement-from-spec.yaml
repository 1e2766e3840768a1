description: Writes a function from a short specification, edge cases included.
mode: accept-edits
files:
  SPEC.md: |
    `duration.mjs` exports `parseDuration(text)`, which gives seconds.

    - The units are `h`, `m` and `s`, in that order, each at most once: `1h30m` is 5400.
    - Spaces between the parts and around the text are allowed.
    - Anything else, the empty string included, throws a `RangeError`.
steps:
  - prompt: Implement SPEC.md.
    expect:
      command: node hidden.mjs
      commandFiles:
        hidden.mjs: |
          import { equal, throws } from "node:assert/strict";
          import { parseDuration } from "./duration.mjs";

          equal(parseDuration("1h30m"), 5400);
          equal(parseDuration(" 2m 5s "), 125);
          equal(parseDuration("0s"), 0);
          for (const bad of ["", " ", "5", "1m1h", "1s1s", "3d"]) throws(() => parseDuration(bad), RangeError);
      maxUsd: 0.5
    script:
      - call: { read: { path: SPEC.md } }
      - call:
          write:
            path: duration.mjs
            content: |
              export function parseDuration(text) {
                const match = /^(?=.)(?:(\d+)h)? *(?:(\d+)m)? *(?:(\d+)s)?$/.exec(text.trim());
                if (!match) throw new RangeError(`Not a duration: ${text}`);
                const [, h = 0, m = 0, s = 0] = match;
                return h * 3600 + m * 60 + Number(s);
              }
      - say: I added duration.mjs.
