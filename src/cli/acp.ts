import type { Command } from "commander";
import type { Home } from "../config/home.ts";
import { Threads } from "../session/threads.ts";
import { serveStdio } from "./serve.ts";

const DEMO_WORD_DELAY_MS = 15;

export function register(program: Command, home: Home): void {
  program
    .command("acp")
    .description("Serve the Agent Client Protocol on stdio. This is what an editor runs.")
    .option("--demo", "use a scripted model on a throwaway sample project; needs no key")
    .addHelpText("after", "\nExample:\n  brigade acp --demo")
    .action(async ({ demo }: { demo?: boolean }) => {
      serveStdio(demo ? await (await import("./demo/stage.ts")).stageDemo(DEMO_WORD_DELAY_MS) : new Threads(home));
    });
}
