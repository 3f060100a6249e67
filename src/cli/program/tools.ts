import type { Command } from "commander";
import { addJsonFlag } from "../flags.ts";
import type { Add } from "./add.ts";

export function addToolCommands(add: Add, _root: Command): void {
  addJsonFlag(
    add({ name: "tools", does: "list the tools", example: "tools --json", load: () => import("../commands/tools.ts") }),
  );
}
