import assert from "node:assert/strict";
import { Command } from "commander";
import { buildProgram } from "../../src/cli/program/program.ts";

export const treeOf = (command) => [command, ...command.commands.flatMap(treeOf)];
export const nameOf = (command) => command.parent ? `${nameOf(command.parent)} ${command.name()}` : command.name();

/** Reads a command line as agentcore does, but runs nothing. Gives the command that it reached, or the help it asked for. */
export function parse(line) {
  const words = line.replace(/ [>|#] .*/, "").match(/"[^"]*"|'[^']*'|\S+/g)
    .map((word) => word.replace(/^(["'])(.*)\1$/, "$2"));
  const result = { help: "" };
  const root = new Command().exitOverride().configureOutput({ writeOut: (text) => result.help += text, writeErr() {} });
  for (const command of treeOf(buildProgram(root))) {
    if (command._actionHandler) command.action(() => result.reached = nameOf(command));
  }
  try {
    root.parse(words.slice(1), { from: "user" });
  } catch (error) {
    assert.equal(error.exitCode, 0, `${line}: ${error.message}`);
  }
  return result;
}
