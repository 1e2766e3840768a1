import type { Kit } from "../session/kit.ts";
import { activity } from "./activity.ts";
import { ask } from "./ask.ts";
import type { Command } from "./command.ts";
import { compact } from "./compact.ts";
import { cost } from "./cost.ts";
import { diff } from "./diff.ts";
import { exportCommand } from "./export.ts";
import { forget } from "./forget.ts";
import { help } from "./help.ts";
import { inbox } from "./inbox.ts";
import { mcp } from "./mcp.ts";
import { memory } from "./memory.ts";
import { permissions } from "./permissions.ts";
import { redo } from "./redo.ts";
import { remember } from "./remember.ts";
import { rewind } from "./rewind.ts";
import { skillCommands } from "./skill-commands.ts";
import { skills } from "./skills.ts";
import { status } from "./status.ts";
import { steer } from "./steer.ts";
import { trust } from "./trust.ts";
import { undo } from "./undo.ts";

const BUILT_IN: readonly Command[] = [
  help(commandsOf),
  status,
  cost,
  activity,
  compact,
  ask,
  steer,
  exportCommand,
  diff,
  undo,
  redo,
  rewind,
  remember,
  memory,
  forget,
  skills,
  inbox,
  mcp,
  permissions,
  trust,
];

/** A skill never displaces a built-in command. */
async function commandsOf(kit: Kit): Promise<Command[]> {
  const fromSkills = (await skillCommands(kit)).filter(
    ({ name }) => !BUILT_IN.some((command) => command.name === name),
  );
  return [...BUILT_IN, ...fromSkills];
}

export async function findCommand(kit: Kit, name: string): Promise<Command | undefined> {
  const named = (command: Command): boolean => command.name === name;
  return BUILT_IN.find(named) ?? (await skillCommands(kit)).find(named);
}

/** Announces the commands now, and again whenever they change. */
export async function announceCommands(kit: Kit): Promise<void> {
  const announce = async (): Promise<void> => {
    const commands = (await commandsOf(kit)).map(({ name, description, hint }) => ({ name, description, hint }));
    kit.thread.emit({ type: "commands", commands });
  };
  kit.onCommandsChanged = announce;
  await announce();
}
