description: A project's own sub-agent edits only with the user's approval.
files:
  .brigade/agents/scribe.md: |
    ---
    description: Writes short notes to files.
    tools: read, write
    ---
    Write what you are asked to, and nothing else.
approve: edit(NOTES.md)
steps:
  - prompt: Have the scribe agent write "Freeze on Friday" to NOTES.md.
    expect:
      tools: { used: spawn_agent*(*scribe*) }
      approvals: { asked: edit(NOTES.md) }
      files:
        NOTES.md: { contains: Freeze on Friday }
    script:
      - call: { spawn_agent: { agent: scribe, task: Write "Freeze on Friday" to NOTES.md } }
      - { sees: and nothing else, call: { write: { path: NOTES.md, content: "Freeze on Friday\n" } } }
      - say: Written.
      - say: The scribe wrote it.
