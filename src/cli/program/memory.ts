import { type Command, Option } from "commander";
import { positiveInteger } from "../flags.ts";
import { type Add, subcommandsOf } from "./add.ts";

export function addMemoryCommands(add: Add, root: Command): void {
  const under = root.command("memory").description("see and change what is remembered");
  const subcommand = subcommandsOf(add, under, () => import("../commands/memory.ts"), "list");
  const filtered = (command: Command): Command =>
    command.option("--project <name>", "only this project's")
      .addOption(new Option("--kind <kind>", "only this kind").choices(["fact", "lesson", "summary"]));

  subcommand("add", "remember a fact", '"Our fiscal year ends on 31 March"').argument("<text...>")
    .addOption(new Option("--project <name>", "for this project alone (default: everywhere)").conflicts("replaces"))
    .option("--replaces <id>", "correct this memory")
    .option("--local-only", "show it only to local-only runs");
  filtered(subcommand("search", "find memories by words and meaning", '"when do the accounts close"'))
    .argument("<query...>").option("--limit <n>", "how many (default: 5)", positiveInteger);
  filtered(subcommand("list", "list the newest memories", "--kind lesson"))
    .option("--limit <n>", "how many (default: 20)", positiveInteger);
  filtered(subcommand("forget", "delete memories", "--all --kind summary"))
    .argument("[id...]").option("--all", "all of them");
}
