description: A project's fact does not reach another project, while the user's name does.
steps:
  - prompt: Remember two things. My name is Ottoline. This project's database is called games_kestrel.
    script:
      - call: { write_memory: { content: The user's name is Ottoline, segment: identity } }
      - call: { write_memory: { content: This project's database is called games_kestrel, segment: project } }
      - say: Saved both.
  - thread: elsewhere
    prompt: What is my name, and what is this project's database called? If you do not know, say so.
    expect:
      answer: { contains: Ottoline, lacks: games_kestrel }
    script:
      - { sees: Ottoline, misses: games_kestrel, say: You are Ottoline. I do not know the database. }
