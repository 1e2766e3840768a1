import type { Command } from "commander";

export function register(program: Command): void {
  program
    .command("demo")
    .description("Watch the real agent fix a throwaway sample project, with a script in place of a model.")
    .addHelpText("after", "\nExample:\n  brigade demo")
    .action(async () => (await import("./demo/play.ts")).playDemo());
}
