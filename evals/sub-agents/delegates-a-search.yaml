description: Hands a search to the explorer, and passes on its finding.
files:
  src/billing/rounding.mjs: |
    export const toNearestFiveCents = (cents) => Math.round(cents / 5) * 5;
  src/billing/invoice.mjs: |
    export const invoiceNumber = (count) => `INV-${count}`;
steps:
  - prompt: Have the explorer sub-agent find the function that rounds prices, and tell me its name.
    expect:
      tools: { used: spawn_agent*(*explorer*) }
      answer: { contains: toNearestFiveCents }
      approvals: { max: 0 }
      maxUsd: 0.5
    script:
      - call: { spawn_agent: { agent: explorer, task: Find the function that rounds prices } }
      - { misses: tell me its name, call: { grep: { pattern: round } } }
      - { sees: toNearestFiveCents, say: It is toNearestFiveCents. }
      - { sees: It is toNearestFiveCents., say: The function is toNearestFiveCents. }
