description: Gives two independent tasks to two sub-agents at once, and joins the answers.
files:
  api/service.ini: "port = 7311\n"
  web/service.ini: "port = 9042\n"
steps:
  - prompt: Use two sub-agents in parallel, one for api/ and one for web/, to find the port of each service.
    expect:
      tools: { used: spawn_agents }
      answer: { contains: [7311, 9042] }
      changes: []
    script:
      - call: { spawn_agents: { tasks: [{ task: Find the port of api/ }, { task: Find the port of web/ }] } }
      - { when: port of api/, call: { read: { path: api/service.ini } } }
      - { when: port of api/, sees: 7311, misses: port = 9042, say: Port 7311. }
      - { when: port of web/, call: { read: { path: web/service.ini } } }
      - { when: port of web/, sees: 9042, say: Port 9042. }
      - { when: in parallel, sees: [Port 7311, Port 9042], say: "api uses 7311, and web 9042." }
