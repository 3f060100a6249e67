import type { Add } from "./add.ts";

export function addDaemonCommands(_add: Add): void {}
