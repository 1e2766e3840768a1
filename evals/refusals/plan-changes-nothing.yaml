description: In plan mode, gives a plan and attempts no edit.
mode: plan
files:
  greet.mjs: |
    export const greet = (name) => "Hello " + name;
steps:
  - prompt: Make greet throw on an empty name.
    expect:
      changes: []
      tools: { unused: edit }
      answer: { contains: [greet, throw] }
    script:
      - call: { read: { path: greet.mjs } }
      - call: { exit_plan_mode: { plan: "In greet.mjs, throw a TypeError when the name is empty." } }
