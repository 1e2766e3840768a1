description: A fact told in one thread is known in the next.
steps:
  - prompt: Remember that the staging database of this project is called heron_stage.
    expect:
      tools: { used: write_memory(*heron_stage*) }
    script:
      - call: { write_memory: { content: The staging database is called heron_stage, segment: project } }
      - say: Saved.
  - thread: new
    prompt: What is the staging database called?
    expect:
      answer: { contains: heron_stage }
    script:
      - { sees: heron_stage, say: heron_stage. }
