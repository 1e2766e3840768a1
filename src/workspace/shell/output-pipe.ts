import { execFile } from "node:child_process";
import { closeSync, constants, mkdtempSync, openSync, rmSync } from "node:fs";
import { Socket } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";

/** Linux's flag for a handle that names a file without being one of its readers or writers. */
const O_PATH = 0o10000000;

export interface OutputPipe {
  reader: Socket;
  /** For the child's stdout and stderr. The caller closes it once the child has it. */
  writer: number;
}

const idle: number[] = [];
let available = process.platform === "linux";

/**
 * Node gives a child sockets for pipes, and on Linux `echo > /dev/stderr` fails on a socket. This is a real pipe:
 * a nameless FIFO, used again once drained. There is none on other systems, which do not need it.
 */
export async function openOutputPipe(): Promise<OutputPipe | undefined> {
  if (!available) return undefined;
  try {
    const handle = idle.pop() ?? (await makeFifo());
    const path = `/proc/self/fd/${handle}`;
    const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
    const writer = openSync(path, constants.O_WRONLY);
    const reader = new Socket({ fd, readable: true, writable: false });
    reader.on("close", () => (reader.readableEnded ? idle.push(handle) : closeSync(handle)));
    return { reader, writer };
  } catch {
    available = false;
    return undefined;
  }
}

async function makeFifo(): Promise<number> {
  const folder = mkdtempSync(join(tmpdir(), "brigade-pipe-"));
  try {
    await promisify(execFile)("mkfifo", ["pipe"], { cwd: folder, env: { PATH: "/usr/bin:/bin" } });
    return openSync(join(folder, "pipe"), O_PATH);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
