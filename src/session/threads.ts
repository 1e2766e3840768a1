import { randomUUID } from "node:crypto";
import { statSync } from "node:fs";
import { isAbsolute } from "node:path";
import type { Home } from "../config/home.ts";
import { Failure } from "../domain/failure.ts";
import { clip } from "../domain/text.ts";
import { Workspace } from "../workspace/workspace.ts";
import { Journal } from "./store/journal.ts";
import { threadFile } from "./store/shelf.ts";
import { Thread } from "./thread.ts";

export interface ThreadRequest {
  cwd: string;
  additionalDirectories?: string[];
}

/** The threads that are open in this process. They belong to it, not to a connection. */
export class Threads {
  readonly home: Home;
  readonly #open = new Map<string, Thread>();

  constructor(home: Home) {
    this.home = home;
  }

  async create(request: ThreadRequest): Promise<Thread> {
    const workspace = workspaceFor(request);
    const id = randomUUID();
    const journal = new Journal(threadFile(this.home, workspace.root, id));
    const thread = await Thread.open({ id, home: this.home, workspace, journal });
    this.#open.set(id, thread);
    return thread;
  }

  find(id: string): Thread | undefined {
    return this.#open.get(id);
  }

  get(id: string): Thread {
    const thread = this.#open.get(id);
    if (!thread) throw new Failure("unknown-thread", `No open thread has the id "${clip(id, 80)}". Start a new one.`);
    return thread;
  }

  async closeAll(): Promise<void> {
    await Promise.allSettled([...this.#open.values()].map((thread) => thread.close()));
    this.#open.clear();
  }
}

function workspaceFor({ cwd, additionalDirectories = [] }: ThreadRequest): Workspace {
  requireFolder("cwd", cwd);
  for (const folder of additionalDirectories) requireFolder("additionalDirectories", folder);
  return new Workspace(cwd, additionalDirectories);
}

function requireFolder(parameter: string, path: string): void {
  if (!isAbsolute(path)) throw new Failure("bad-input", `${parameter} must be an absolute path, and "${path}" is not.`);
  if (!isFolder(path))
    throw new Failure("bad-input", `${parameter} must be a folder that exists, and "${path}" is not.`);
}

function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}
