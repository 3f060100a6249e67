import type { Command } from "commander";
import type { Add } from "./add.ts";

export function addMemoryCommands(_add: Add, _root: Command): void {}
