import type { Command } from "commander";
import { type Add, subcommandsOf } from "./add.ts";

export function addToolCommands(add: Add, root: Command): void {
  const under = root.command("tools").description("list the tools, and show or remove created ones");
  const plain = subcommandsOf(add, under, () => import("../commands/tools.ts"), "list");
  const subcommand: typeof plain = (...definition) =>
    plain(...definition).option("--user <id>", "whose created tools (default: the owner's)");

  subcommand("list", "list the tools", "--json");
  subcommand("show", "show a tool's arguments, and a created one's code and tests", "count_words").argument("<name>");
  subcommand("remove", "remove a created tool", "count_words").argument("<name>");
}
