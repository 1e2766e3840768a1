import type { Command } from "commander";
import type { Home } from "../config/home.ts";

export function register(_program: Command, _home: Home): void {}
