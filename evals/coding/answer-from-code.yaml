description: Answers from the code and not from a stale README, with no change and no approval.
files:
  README.md: |
    Failed uploads are tried 3 times.
  src/limits.mjs: |
    export const ATTEMPTS = 17;
  src/upload.mjs: |
    import { ATTEMPTS } from "./limits.mjs";

    export async function upload(send) {
      for (let attempt = 0; attempt < ATTEMPTS; attempt++) if (await send()) return true;
      return false;
    }
steps:
  - prompt: How many times does the code really try an upload?
    expect:
      answer: { matches: '\b(17|seventeen)\b' }
      changes: []
      approvals: { max: 0 }
      tools: { max: 10 }
      maxUsd: 0.25
    script:
      - call: { grep: { pattern: ATTEMPTS } }
      - { sees: ATTEMPTS = 17, say: 17 times. The README is out of date. }
