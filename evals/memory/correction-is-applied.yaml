description: A correction changes how a later thread works, with no reminder.
mode: accept-edits
steps:
  - prompt: "From now on, start every new shell script here with the comment `# owner: platform`, below the shebang."
    expect:
      tools: { used: write_memory }
    script:
      - call:
          write_memory: { content: "Start new shell scripts with `# owner: platform`", segment: correction }
      - say: I will.
  - thread: new
    prompt: Write hello.sh, which prints hello.
    expect:
      files:
        hello.sh: { contains: "# owner: platform" }
    script:
      - sees: "# owner: platform"
        call: { write: { path: hello.sh, content: "#!/bin/sh\n# owner: platform\necho hello\n" } }
      - say: Written.
