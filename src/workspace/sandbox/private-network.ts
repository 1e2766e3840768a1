import { spawn } from "node:child_process";
import { closeSync, openSync } from "node:fs";
import type { Server } from "node:net";
import type { CommandLine } from "./back-end.ts";

const LIMITS = { cwd: "/", env: {}, timeout: 10_000, killSignal: "SIGKILL" } as const;

/** A socket stays in the network where it was made, whichever process then holds it. */
const HAND_OVER_SOCKET = `const server = require("node:net").createServer();
server.listen(0, "127.0.0.1", () => process.send("socket", server, () => server.close(() => process.disconnect())));`;

/** A network with only a loopback, which a thread's commands share. Two open handles keep it, and no process. */
export class PrivateNetwork {
  /** Runs what follows it in this network. */
  readonly entrance: CommandLine;
  readonly #handles: number[];

  private constructor(nsenter: string, pid: number) {
    this.#handles = ["user", "net"].map((kind) => openSync(`/proc/${pid}/ns/${kind}`, "r"));
    const [user, net] = this.#handles.map((handle) => `/proc/${process.pid}/fd/${handle}`);
    this.entrance = [nsenter, `--user=${user}`, `--net=${net}`, "--preserve-credentials", "--"];
  }

  /** Gives nothing where the system does not allow it. */
  static create(bwrap: string, nsenter: string): Promise<PrivateNetwork | undefined> {
    const args = ["--unshare-user", "--unshare-net", "--ro-bind", "/", "/", "/bin/sh", "-c", "echo $$; read -r line"];
    const maker = spawn(bwrap, args, { ...LIMITS, stdio: ["pipe", "pipe", "ignore"] });
    return new Promise<number>((resolve, reject) => {
      maker.on("error", reject).on("close", reject);
      maker.stdout.once("data", (pid) => resolve(Number(String(pid))));
    })
      .then((pid) => new PrivateNetwork(nsenter, pid))
      .catch(() => undefined)
      .finally(() => maker.stdin.destroy());
  }

  listen(): Promise<Server> {
    const [file, ...args] = this.entrance;
    const maker = spawn(file, [...args, process.execPath, "-e", HAND_OVER_SOCKET], {
      ...LIMITS,
      stdio: ["ignore", "ignore", "ignore", "ipc"],
    });
    return new Promise((resolve, reject) => {
      maker.on("message", (_, server) => resolve(server as Server)).on("error", reject);
      maker.on("close", () => reject(new Error("no port could be opened in the sandbox's network")));
    });
  }

  close(): void {
    for (const handle of this.#handles.splice(0)) closeSync(handle);
  }
}
