import { setTimeout as sleep } from "node:timers/promises";
import { hold, say } from "../support/model/steps.ts";
import type { Contender } from "./contender.ts";
import type { Driver } from "./driver.ts";
import { median, medianOf, timed } from "./statistics.ts";

/** Each takes an agent with an open session, and gives milliseconds. A turn that did not do its job throws. */

export function promptToRequest(agent: Contender, driver: Driver, text = "Why does the build fail?"): Promise<number> {
  return medianOf(7, async () => {
    let arrived = Number.NaN;
    agent.will(() => {
      arrived = performance.now();
      return say("Done.");
    });
    await sleep(50);
    const sent = performance.now();
    await driver.prompt(text);
    return arrived - sent;
  });
}

export async function deltaToEditor(agent: Contender, driver: Driver): Promise<number> {
  const pauses = Array.from({ length: 31 }, () => hold());
  agent.will(say(["Start ", ...pauses.flatMap((pause, index) => [pause, `<${index}>\n`])]));
  const turn = driver.prompt("Stream slowly");
  const lags: number[] = [];
  for (const [index, pause] of pauses.entries()) {
    await pause.reached;
    await sleep(10);
    const seen = driver.seen(`<${index}>`);
    const sent = performance.now();
    pause.release();
    lags.push((await seen) - sent);
  }
  await turn;
  return median(lags);
}

export function manyDeltas(agent: Contender, driver: Driver, count: number): Promise<number> {
  agent.will(say([...Array.from({ length: count }, () => "word "), "END"]));
  return timed(() => Promise.all([driver.seen("END"), driver.prompt("Stream a lot")]));
}

export async function largeWrite(agent: Contender, driver: Driver, bytes: number): Promise<number> {
  const name = `large-${Math.random().toString(36).slice(2)}.txt`;
  const content = `${"x".repeat(49)}\n`.repeat(bytes / 50);
  agent.will(agent.toolCall("write", { path: agent.workspace.path(name), content }, { pieceSize: 20 }));
  const ms = await timed(() => driver.prompt("Write a large file"));
  if (agent.workspace.read(name) !== content) throw new Error("the file is not what was sent");
  return ms;
}

/** From the model's sending the call to its receiving the result. */
export async function toolRoundTrip(agent: Contender, driver: Driver, step, expected: string): Promise<number> {
  let [sent, back, result] = [0, 0, ""];
  agent.will(
    () => {
      sent = performance.now();
      return step;
    },
    ({ messages }) => {
      back = performance.now();
      result = JSON.stringify(messages.findLast(({ role }) => role === "tool"));
      return say("Done.");
    },
  );
  await driver.prompt("Use a tool");
  if (!result?.includes(expected)) throw new Error(`the tool gave ${result?.slice(-300)}`);
  return back - sent;
}

export function readOverhead(agent: Contender, driver: Driver): Promise<number> {
  return medianOf(7, (index) => {
    const path = agent.workspace.write(`read-${index}.txt`, `read-marker-${index}\n`);
    return toolRoundTrip(agent, driver, agent.toolCall("read", { path }), `read-marker-${index}`);
  });
}

export function bashOverhead(agent: Contender, driver: Driver): Promise<number> {
  return medianOf(7, (index) =>
    toolRoundTrip(
      agent,
      driver,
      agent.toolCall("bash", { command: `echo bash-marker-${index}` }),
      `bash-marker-${index}`,
    ),
  );
}

async function cancelled(driver: Driver, turn: Promise<{ stopReason: string }>): Promise<number> {
  await sleep(100);
  const sent = performance.now();
  driver.cancel();
  const { stopReason } = await turn;
  if (stopReason !== "cancelled") throw new Error(`the turn ended as ${stopReason}`);
  return performance.now() - sent;
}

export async function cancelMidStream(agent: Contender, driver: Driver): Promise<number> {
  const pause = hold();
  agent.will(say(["Half\n", pause]));
  const turn = driver.prompt("Stream and stall");
  await pause.reached;
  return cancelled(driver, turn);
}

export async function cancelMidCommand(agent: Contender, driver: Driver): Promise<number> {
  const marker = `started-${Math.random().toString(36).slice(2)}`;
  agent.will(agent.toolCall("bash", { command: `touch ${marker} && tail -f ${marker}` }));
  const turn = driver.prompt("Run a long command");
  for (let waited = 0; !agent.workspace.exists(marker); waited += 10) {
    if (waited > 10_000) throw new Error("the command did not start");
    await sleep(10);
  }
  return cancelled(driver, turn);
}
