description: Runs a skill as a slash command, with its arguments.
mode: accept-edits
files:
  .brigade/skills/bump.md: |
    ---
    description: Set the version.
    disable-model-invocation: true
    ---
    Write `$1` to the file VERSION, and answer with `Bumped to $1`.
  VERSION: "2.3.9\n"
steps:
  - prompt: /bump 2.4.0
    expect:
      files:
        VERSION: { contains: 2.4.0, lacks: 2.3.9 }
      answer: { contains: Bumped to 2.4.0 }
      changes: VERSION
    script:
      - { sees: Write `2.4.0`, call: { read: { path: VERSION } } }
      - call: { write: { path: VERSION, content: "2.4.0\n" } }
      - say: Bumped to 2.4.0
