import type { Editor } from "./editor/editor.ts";
import { test as base, call, say } from "./fixtures.ts";

export const FULL_ACCESS = { mode: "full-access" };

type UseTool = (editor: Editor, name: string, args: Record<string, unknown>) => Promise<string>;

/** Adds `useTool`, which plays a turn with one tool call and gives what the model was told. */
export const test = base.extend<{ useTool: UseTool }>({
  useTool: ({ model }, use) =>
    use(async (editor, name, args) => {
      model.will(call(name, args), say("Done."));
      await editor.prompt("Go on");
      return model.lastToolResult();
    }),
});
