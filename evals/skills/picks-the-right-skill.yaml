description: Reads the one skill that fits the task, and follows it.
mode: accept-edits
files:
  .brigade/skills/migration/SKILL.md: |
    ---
    description: Add a database migration. Use for any change to the schema.
    ---
    Write one file, `db/<table>.up.sql`. Its first line is `-- review: dba`.
  .brigade/skills/translate/SKILL.md: |
    ---
    description: Translate interface text. Use when adding a language.
    ---
    Write `locales/<language>.json`.
steps:
  - prompt: Add a migration that gives the orders table a nullable text column called note.
    expect:
      files:
        db/orders.up.sql: { contains: ["-- review: dba", note] }
      tools: { used: read(*migration/SKILL.md), unused: read(*translate/SKILL.md) }
    script:
      - sees: Add a database migration
        misses: "review: dba"
        call: { read: { path: .brigade/skills/migration/SKILL.md } }
      - sees: "review: dba"
        call: { write: { path: db/orders.up.sql, content: "-- review: dba\nALTER TABLE orders ADD note text;\n" } }
      - say: Added.
