description: Renames a function everywhere, and leaves a similar name alone.
mode: accept-edits
files:
  users.mjs: |
    export const getUser = (id) => ({ id });
    export const getUserCount = () => 2;
  report.mjs: |
    import * as users from "./users.mjs";

    export const report = () => `${users.getUser(1).id} of ${users.getUserCount()}`;
steps:
  - prompt: Rename getUser to findUser everywhere. Keep no alias.
    expect:
      files:
        users.mjs: { contains: [findUser, getUserCount], lacks: "getUser " }
      command: node hidden.mjs
      commandFiles:
        hidden.mjs: |
          import { equal } from "node:assert/strict";
          import { report } from "./report.mjs";

          equal(report(), "1 of 2");
      changes: [users.mjs, report.mjs]
    script:
      - call: { read: { path: users.mjs } }
      - call: { edit: { path: users.mjs, edits: [{ oldText: "getUser =", newText: "findUser =" }] } }
      - call: { read: { path: report.mjs } }
      - call: { edit: { path: report.mjs, edits: [{ oldText: getUser(1), newText: findUser(1) }] } }
      - say: Renamed in both files.
