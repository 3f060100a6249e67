import { Command, type ErrorOptions, Option, type ParseOptionsResult } from "commander";
import { didYouMean, findMisspelt } from "../base/suggest.ts";
import type { Line } from "../protocol/describe_entry.ts";
import type { RunView } from "../protocol/run_view.ts";
import type { Service } from "../service/service.ts";
import { hintForUnknown } from "./other_commands.ts";
import type { Terminal } from "./terminal.ts";

/** What a command is given. */
export interface CliInvocation<Flags = { json?: boolean }> {
  terminal: Terminal;
  args: string[];
  flags: Flags;
  /** Prints `json` if --json was given, and otherwise the line or lines. */
  result(json: unknown, text: string | (string | Line)[]): void;
  /** Loads the settings and opens the store. */
  service(): Promise<Service>;
}

export const EXIT = { done: 0, failed: 1, badInput: 2, waiting: 3, budget: 4, interrupted: 130 } as const;

const EXIT_OF_STATUS = { ...EXIT, planned: EXIT.done, running: EXIT.done, cancelled: EXIT.interrupted };

export function exitStatusOf({ status, stop }: RunView): number {
  return status === "failed" && stop?.badInput ? EXIT.badInput : EXIT_OF_STATUS[status];
}

export interface OutputFlags {
  json?: boolean;
  events?: boolean;
  plain?: boolean;
}

/** Does a command's work, and returns the exit status. Its own type says what its flags hold. */
export type CommandHandler = (invocation: CliInvocation<never>) => Promise<number | void> | number | void;
export type HandlerRunner = (handler: CommandHandler, command: Command) => Promise<void>;

/** A file of commands/. It gives its command the arguments, the flags, an example and a handler. */
type CommandFile = { default(command: CliCommand): void };

/** What other programs call our subcommands. */
const OTHER_NAMES = new Map([
  ["remove", ["rm", "del", "delete"]],
  ["forget", ["rm", "del", "delete", "remove"]],
  ["list", ["ls"]],
  ["add", ["new", "create"]],
  ["install", ["start", "restart"]],
  ["uninstall", ["stop"]],
  ["pause", ["stop", "disable"]],
  ["history", ["log", "logs"]],
]);

/** A commander command that also has examples, and whose file is loaded only when it is needed. */
export class CliCommand extends Command {
  declare readonly commands: CliCommand[];
  #examples: string[] = [];
  #default?: CliCommand;
  #importFile?: () => Promise<CommandFile>;

  constructor(private readonly runHandler: HandlerRunner, name?: string) {
    super(name);
  }

  override createCommand(name?: string): CliCommand {
    return new CliCommand(this.runHandler, name);
  }

  lazyCommand(name: string, does: string, importFile: () => Promise<CommandFile>): void {
    this.command(name).description(does).#importFile = importFile;
  }

  /** Completes a command that `lazyCommand` added. It does nothing the second time. */
  load(): Promise<void> | undefined {
    const loading = this.#importFile?.().then((file) => file.default(this));
    this.#importFile = undefined;
    return loading;
  }

  async loadAll(): Promise<this> {
    await Promise.all(this.commands.map((command) => command.load()));
    return this;
  }

  /** commander would take a mistyped subcommand for an argument of the default one. */
  override parseOptions(args: string[]): ParseOptionsResult {
    const [word = "-", next = "-"] = args;
    const names = this.commands.map((command) => command.name());
    if (!this.parent || names.length === 0 || word.startsWith("-") || names.includes(word)) {
      return super.parseOptions(args);
    }
    const meant = names.find((name) => OTHER_NAMES.get(name)?.includes(word)) ?? findMisspelt(word, names);
    const takesWord = (this.#default ?? this).registeredArguments.length > 0;
    if (takesWord && (!meant || next.startsWith("-"))) return super.parseOptions(args);
    const hint = didYouMean(meant ?? word, names) || ` It has ${names.join(", ")}.`;
    return this.error(`error: ${this.name()} has no command "${word}".${hint}`);
  }

  /** commander says what is wrong. This adds what to do. */
  override error(message: string, options?: ErrorOptions): never {
    const [example] = this.#examples;
    if (options?.code === "commander.missingArgument" && example) {
      return super.error(`${message}\nExample: agentcore ${example}`, options);
    }
    if (this.parent) return super.error(message, options);
    const hint = options?.code === "commander.unknownCommand" &&
      hintForUnknown(this.args, this.commands.map((command) => command.name()));
    // A hint replaces commander's guess, which goes by spelling alone.
    if (hint) return super.error(`error: unknown command '${this.args[0]}'\n${hint}`, options);
    return super.error(
      `${message}\nStart a task with \`agentcore run "task"\`. \`agentcore --help\` lists the commands.`,
      options,
    );
  }

  /** `example` is what follows the subcommand's name. A default subcommand runs when none is named. */
  subcommand(name: string, does: string, example: string, { isDefault = false } = {}): CliCommand {
    const command = this.command(name, { isDefault });
    if (isDefault) this.#default = command;
    return command.description(does).examples(`${this.name()} ${name} ${example}`.trim());
  }

  /** Each example is what follows `agentcore`. */
  examples(...examples: string[]): this {
    this.#examples = examples;
    return this;
  }

  /** The end of the help. A group shows the examples of its subcommands, and the root shows only its own. */
  examplesHelp(): string {
    const lines = [this, ...this.parent ? this.commands : []]
      .flatMap((command) => command.#examples).map((example) => `  agentcore ${example}`);
    return [lines.length > 1 ? "\nExamples:" : "\nExample:", ...lines].join("\n");
  }

  runArgument(): this {
    return this.argument("<run>", "an id, a unique prefix of one, or `last`");
  }

  jsonFlag(): this {
    return this.option("--json", "print JSON");
  }

  choiceFlag(flags: string, does: string, choices: readonly string[], usual?: string): this {
    return this.addOption(new Option(flags, does).choices(choices).default(usual));
  }

  handle(handler: CommandHandler): this {
    return this.action(() => this.runHandler(handler, this));
  }
}
