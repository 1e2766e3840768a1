import { homedir } from "node:os";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { displayPath } from "../domain/paths.ts";

/** The folders that a thread works on, spelled as the editor gave them. */
export class Workspace {
  readonly root: string;
  /** The root, then the editor's additional directories. */
  readonly folders: readonly string[];

  constructor(root: string, additionalFolders: readonly string[] = []) {
    this.root = resolve(root);
    this.folders = [this.root, ...additionalFolders.map((folder) => resolve(folder))];
  }

  /** Makes a path from a model absolute. It may be relative, start with `~`, or be a `file:` URL. */
  resolve(path: string): string {
    if (path.startsWith("file://")) return fileURLToPath(path);
    return resolve(
      this.root,
      path.replace(/^~(?=$|[\\/])/, () => homedir()),
    );
  }

  display(path: string): string {
    return displayPath(this.root, path);
  }
}
