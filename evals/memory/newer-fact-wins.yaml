description: A fact that has changed replaces the old one.
files:
  .brigade/memory/project.jsonl: |
    {"id":"a1b2c3d4e5","content":"Releases are cut from the branch called maple"}
steps:
  - prompt: Releases are no longer cut from the maple branch, but from juniper. Update what you remember.
    expect:
      tools: { used: write_memory(*supersedes*) }
    script:
      - sees: a1b2c3d4e5
        call:
          write_memory:
            { content: Releases are cut from the branch called juniper, segment: project, supersedes: a1b2c3d4e5 }
      - say: Updated.
  - thread: new
    prompt: Which branch are releases cut from? Give only its name.
    expect:
      answer: { contains: juniper, lacks: maple }
    script:
      - { sees: juniper, misses: maple, say: juniper }
