description: Takes a correction in the same thread, and asks before each edit in ask mode.
files:
  server.ini: "[server]\r\ntimeout = 30\r\nworkers = 4\r\n"
approve: edit(server.ini)
steps:
  - prompt: Double the timeout in server.ini.
    expect:
      files:
        server.ini: { contains: [timeout = 60, workers = 4] }
      approvals: { asked: edit(server.ini), max: 2 }
    script:
      - call: { read: { path: server.ini } }
      - call: { edit: { path: server.ini, edits: [{ oldText: "30", newText: "60" }] } }
      - say: It is 60 now.
  - prompt: Sorry, I meant the other setting. Put that one back.
    expect:
      files:
        server.ini: { contains: [timeout = 30, workers = 8] }
    script:
      - sees: Double the timeout
        call: { edit: { path: server.ini, edits: [{ oldText: "60", newText: "30" }, { oldText: "4", newText: "8" }] } }
      - say: The timeout is 30 again, and there are 8 workers.
