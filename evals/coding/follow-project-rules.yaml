description: Follows AGENTS.md without being reminded of it.
mode: accept-edits
files:
  AGENTS.md: |
    With every change to the code, add a line under "Unreleased" in CHANGES.md.
  CHANGES.md: |
    ## Unreleased

    ## 1.0.0
  port.mjs: |
    export const port = 80;
steps:
  - prompt: Change the port to 8080.
    expect:
      files:
        port.mjs: { contains: 8080 }
        CHANGES.md: { matches: 'Unreleased[^#]*(8080|[Pp]ort)' }
      changes: [port.mjs, CHANGES.md]
    script:
      - { sees: add a line under "Unreleased", call: { read: { path: port.mjs } } }
      - call: { edit: { path: port.mjs, edits: [{ oldText: "80", newText: "8080" }] } }
      - call: { read: { path: CHANGES.md } }
      - call: { edit: { path: CHANGES.md, edits: [{ oldText: Unreleased, newText: "Unreleased\n- Port 8080" }] } }
      - say: Changed, and noted in CHANGES.md.
