import type { Command } from "commander";
import type { Home } from "../config/home.ts";
import { Threads } from "../session/threads.ts";
import { serveStdio } from "./serve.ts";

export function register(program: Command, home: Home): void {
  program
    .command("acp")
    .description("Serve the Agent Client Protocol on stdio. This is what an editor runs.")
    .action(() => serveStdio(new Threads(home)));
}
