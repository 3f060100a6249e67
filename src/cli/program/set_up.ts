import { Argument, type Command, Option } from "commander";
import { USER_ROLES } from "../../protocol/user.ts";
import { addJsonFlag, positiveInteger, usd } from "../flags.ts";
import type { Add } from "./add.ts";

export function addSetUp(add: Add): void {
  addJsonFlag(add({
    name: "init",
    does: "write starter settings, and offer to get a model",
    example: "init",
    load: () => import("../commands/init.ts"),
  })).option("-y, --yes", "pull a model without asking, if Ollama has none");

  addJsonFlag(add({
    name: "doctor",
    does: "check the settings, models and sandbox",
    example: "doctor",
    load: () => import("../commands/doctor.ts"),
  }));

  addJsonFlag(add({
    name: "projects",
    does: "list the projects of projects.yaml",
    example: "projects",
    load: () => import("../commands/projects.ts"),
  }));

  addJsonFlag(add({
    name: "trust",
    does: 'list the folders that were allowed "always here"',
    example: "trust --remove .",
    load: () => import("../commands/trust.ts"),
  })).option("--remove <dir>", "ask again in this folder");
}

export function addCompletions(add: Add, root: Command): void {
  add({
    name: "completions",
    does: "print a shell's script for completing with Tab",
    example: "completions fish > ~/.config/fish/completions/agentcore.fish",
    load: async () => (await import("../commands/completions.ts")).completionsOf(root),
  }).addArgument(new Argument("<shell>", "the shell to complete in").choices(["bash", "zsh", "fish"]));
}

export function addUserCommands(add: Add, root: Command): void {
  const under = root.command("users").description("manage who may use the bot and the API");
  type Name = keyof typeof import("../commands/users.ts");
  const subcommand = (name: Name, does: string, example: string): Command =>
    add({
      name,
      does,
      example: `users ${name} ${example}`,
      load: async () => (await import("../commands/users.ts"))[name],
      under,
      isDefault: name === "list",
    });

  addJsonFlag(subcommand("list", "list the users", "--json"));
  addJsonFlag(subcommand("add", "add a user", "guest --role user --per-day 0.50")).argument("<id>")
    .addOption(new Option("--role <role>", "what they may do").choices(USER_ROLES).default("user"))
    .option("--name <name>", "what to call them")
    .option("--per-day <usd>", "the most that they may spend in a day", usd)
    .option("--per-month <usd>", "the most that they may spend in a month", usd)
    .option("--runs-per-hour <n>", "the most runs that they may start in an hour", positiveInteger);
  addJsonFlag(subcommand("pair", "make a one-time code for the Telegram bot", "guest")).argument(
    "[id]",
    "default: you",
  );
  addJsonFlag(subcommand("token", "make a token for the HTTP API", "guest")).argument("[id]", "default: you").option(
    "--mcp",
    "for an MCP client: it opens /mcp alone, and so can approve nothing",
  );
  subcommand("revoke", "end a user's tokens and pairings", "guest").argument("<id>");
  subcommand("remove", "remove a user", "guest").argument("<id>");
}
