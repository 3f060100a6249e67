/** The command tree, reduced to what a shell can offer. */
import type { Argument, Command, Option } from "commander";

export interface Word {
  text: string;
  does: string;
}

export interface Value {
  words: Word[];
  paths?: "files" | "folders";
}

export interface Flag {
  names: string[];
  does: string;
  /** What follows it, if anything does. */
  value?: Value;
}

export interface CommandOutline {
  /** Such as `agentcore schedule add`. */
  name: string;
  flags: Flag[];
  /** Its subcommands, and whatever its arguments may be. */
  rest: Value;
}

/** A value is completed by its placeholder in the help. A task or a command line may well name a file. */
const FILES = /\b(file|path|task|command)\b/;
const FOLDERS = /\bdir\b/;
const RUN = /^run\b/;

export function outlines(command: Command, name: string = command.name()): CommandOutline[] {
  const help = command.createHelp();
  const subcommands = help.visibleCommands(command);
  // Commander has no public way to ask for this.
  const { _defaultCommandName } = command as { _defaultCommandName?: string };
  const taker = subcommands.find((each) => each.name() === _defaultCommandName) ?? command;
  const values = taker.registeredArguments.map((argument) => valueOf(argument.name(), argument));
  const words = subcommands.map((each) => ({ text: each.name(), does: each.description() }));
  const rest = {
    words: [...words, ...values.flatMap((value) => value.words)],
    paths: values.find((value) => value.paths)?.paths,
  };
  return [
    { name, flags: help.visibleOptions(taker).map(flagOf), rest },
    ...subcommands.flatMap((each) => outlines(each, `${name} ${each.name()}`)),
  ];
}

function flagOf(option: Option): Flag {
  const placeholder = /[<[](.*)[>\]]/.exec(option.flags)?.[1];
  return {
    names: [option.short, option.long].filter((name) => name !== undefined),
    does: option.description,
    value: placeholder && option.required ? valueOf(placeholder, option) : undefined,
  };
}

function valueOf(placeholder: string, { argChoices = [] }: Argument | Option): Value {
  return {
    words: RUN.test(placeholder)
      ? [{ text: "last", does: "the newest run" }]
      : argChoices.map((text) => ({ text, does: "" })),
    paths: FILES.test(placeholder) ? "files" : FOLDERS.test(placeholder) ? "folders" : undefined,
  };
}
