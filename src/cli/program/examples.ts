import type { Command } from "commander";

const own = new WeakMap<Command, string[]>();

/** Each example is what follows `agentcore`. */
export function addExamples(command: Command, ...examples: string[]): Command {
  own.set(command, examples);
  return command;
}

/** The end of a command's help. A group shows the examples of its subcommands, and the root only its own. */
export function examplesHelp(command: Command): string {
  const lines = [command, ...command.parent ? command.commands : []]
    .flatMap((each) => own.get(each) ?? []).map((example) => `  agentcore ${example}`);
  return [lines.length > 1 ? "\nExamples:" : "\nExample:", ...lines].join("\n");
}
