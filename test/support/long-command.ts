import { once } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";
import type { Folder } from "./folder.ts";

export interface LongCommand {
  /** For the `bash` tool. It prints `working`, and runs until it is killed or told to finish. */
  command: string;
  started: Promise<unknown>;
  gone: Promise<unknown>;
  /** It prints `finished` and exits with 0. */
  finish(): Promise<void>;
  close(): void;
}

/** The command holds a socket open, whose closing shows its end even where a dead process lingers as a zombie. */
export async function longCommand(folder: Folder): Promise<LongCommand> {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const script = folder.write(
    "long-command.cjs",
    `const socket = require("node:net").connect(${(server.address() as AddressInfo).port}, "127.0.0.1");
socket.on("connect", () => console.log("working")).on("data", () => console.log("finished"));`,
  );
  const started = new Promise<Socket>((resolve) => server.once("connection", resolve));
  return {
    // The `&& true` keeps the shell from replacing itself, so this is a grandchild of the agent.
    command: `"${process.execPath}" "${script}" && true`,
    started,
    gone: started.then((socket) => new Promise((resolve) => socket.on("error", resolve).on("close", resolve).resume())),
    finish: async () => void (await started).end("go"),
    close() {
      server.close();
      void started.then((socket) => socket.destroy());
    },
  };
}
