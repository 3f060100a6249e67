import { Argument } from "commander";
import type { CliCommand } from "../command.ts";
import { bashScript } from "../completions/bash.ts";
import { fishScript } from "../completions/fish.ts";
import { outlines } from "../completions/outline.ts";
import { zshScript } from "../completions/zsh.ts";

const SCRIPTS = { bash: bashScript, zsh: zshScript, fish: fishScript };

export default function define(command: CliCommand): void {
  command.examples("completions fish > ~/.config/fish/completions/agentcore.fish")
    .addArgument(new Argument("<shell>", "the shell to complete in").choices(Object.keys(SCRIPTS)))
    .handle(async ({ terminal, args: [shell] }) => {
      const program = await (command.parent as CliCommand).loadAll();
      terminal.out.verbatim(SCRIPTS[shell as keyof typeof SCRIPTS](outlines(program)));
    });
}
