import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { clip, oneLine } from "../../domain/text.ts";
import { commandEnvironment } from "../../workspace/processes/environment.ts";
import { spawnSupervised } from "../../workspace/processes/supervised.ts";
import { commandLine, findInterpreter } from "../../workspace/shell/interpreter.ts";

const KEPT_CHARS = 20_000;
const SHOWN_CHARS = 400;
const DRAIN_MS = 500;

/** Runs a scenario's verifying command as the agent runs its own: the same shell, no keys, and no survivors. */
export async function verify(
  command: string,
  cwd: string,
  keyVariables: string[],
  signal: AbortSignal,
): Promise<string | undefined> {
  const saveScript = (text: string, extension: string): string => {
    writeFileSync(`${cwd}.${extension}`, text);
    return `${cwd}.${extension}`;
  };
  const [file, ...args] = commandLine(findInterpreter(), { command, joined: false, saveScript });
  const env = await commandEnvironment(keyVariables);
  if (signal.aborted) return "ran out of time";
  const { child, exited, kill } = spawnSupervised(file, args, { cwd, env, stdio: ["ignore", "pipe", "pipe"] });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) {
    stream?.setEncoding("utf8").on("data", (chunk: string) => {
      if (output.length < KEPT_CHARS) output += chunk;
    });
  }
  signal.addEventListener("abort", kill);
  const { code, signal: killedBy } = await exited.finally(kill);
  if (code === 0) return undefined;
  if (signal.aborted) return "ran out of time";
  if (child.stdout && !child.stdout.readableEnded)
    await once(child.stdout, "end", { signal: AbortSignal.timeout(DRAIN_MS) }).catch(() => {});
  return `exited with ${code ?? killedBy}${output.trim() && `: ${clip(oneLine(fromFirstError(output)), SHOWN_CHARS)}`}`;
}

function fromFirstError(output: string): string {
  return output.slice(Math.max(0, output.search(/^(?:\w*Error\b|FAIL|not ok)/m)));
}
