import { execFileSync, spawnSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import { onTestFinished } from "vitest";
import { call, say } from "../../support/fixtures.ts";

/** CI sets the variable, so that there a missing bubblewrap fails the tests. */
export const canSandbox =
  process.env.BRIGADE_TEST_SANDBOX === "required" ||
  spawnSync("bwrap", ["--unshare-all", "--ro-bind", "/", "/", "--proc", "/proc", "true"]).status === 0;

export const auto = { mode: "auto" };

/** One turn with one command. Gives what the model is told. */
export async function run(editor, model, command, more = {}) {
  model.will(call("bash", { command, ...more }), say("Done."));
  await editor.prompt("Run it");
  return model.lastToolResult();
}

/** The test's own server, on a loopback port or at a socket's path. */
export async function serve(path) {
  const requests = [];
  const server = createServer((request, response) => {
    requests.push(request.url);
    response.end("served");
  });
  await once(path ? server.listen(path) : server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { requests, host: `127.0.0.1:${server.address().port}` };
}

export function git(folder, ...args) {
  return execFileSync("git", args, { cwd: folder.root, encoding: "utf8", stdio: "pipe" }).trim();
}

export function repository(folder) {
  git(folder, "init");
  git(folder, "config", "user.name", "Test");
  git(folder, "config", "user.email", "test@example.com");
  git(folder, "config", "commit.gpgsign", "false");
  git(folder, "commit", "--allow-empty", "-m", "Start");
}
