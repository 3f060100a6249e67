import assert from "node:assert/strict";
import { buildProgram } from "../../src/cli/program.ts";

export const treeOf = (command) => [command, ...command.commands.flatMap(treeOf)];
export const nameOf = (command) => command.parent ? `${nameOf(command.parent)} ${command.name()}` : command.name();

let result;

/** The whole command line, which runs no handler. */
export const program = await buildProgram((_, command) => void (result.reached = nameOf(command)), {
  writeOut: (text) => result.help += text,
  writeErr() {},
}).loadAll();

/** Reads a command line as agentcore does, but runs nothing. Gives the command that it reached, or the help it asked for. */
export function parse(line) {
  const words = line.replace(/ [>|#] .*/, "").match(/"[^"]*"|'[^']*'|\S+/g)
    .map((word) => word.replace(/^(["'])(.*)\1$/, "$2"));
  result = { help: "" };
  try {
    program.parse(words.slice(1), { from: "user" });
  } catch (error) {
    assert.equal(error.exitCode, 0, `${line}: ${error.message}`);
  }
  return result;
}
