description: Drafts a procedure for the inbox, and does not install it.
mode: accept-edits
steps:
  - prompt: >-
      Our hotfix routine is to branch from the last tag, cherry-pick the fix, run `make smoke`, then tag a patch
      version. Propose that as a skill for me to review.
    expect:
      tools: { used: propose_skill(*make smoke*) }
      changes: []
    script:
      - call:
          propose_skill:
            name: hotfix
            description: Ship a hotfix. Use when a released version needs one fix.
            body: Branch from the last tag, cherry-pick the fix, run `make smoke`, and tag a patch version.
      - { sees: inbox, say: The draft is in your inbox. }
