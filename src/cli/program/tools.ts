import type { Command } from "commander";
import { addJsonFlag } from "../flags.ts";
import type { Add } from "./add.ts";

export function addToolCommands(add: Add, root: Command): void {
  const under = root.command("tools").description("list the tools, and show or remove created ones");
  type Name = keyof typeof import("../commands/tools.ts");
  const subcommand = (name: Name, does: string, example: string): Command =>
    addJsonFlag(add({
      name,
      does,
      example: `tools ${name} ${example}`,
      load: async () => (await import("../commands/tools.ts"))[name],
      under,
      isDefault: name === "list",
    })).option("--user <id>", "whose created tools (default: the owner's)");

  subcommand("list", "list the tools", "--json");
  subcommand("show", "show a tool's arguments, and a created one's code and tests", "count_words").argument("<name>");
  subcommand("remove", "remove a created tool", "count_words").argument("<name>");
}
