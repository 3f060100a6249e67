import type { Command } from "commander";
import { addJsonFlag } from "../flags.ts";
import type { Invocation } from "../invocation.ts";

/** Says itself what its flags hold, and returns the exit status. */
export type Handler = (invocation: Invocation<never>) => Promise<number | void> | number | void;

export interface Definition {
  name: string;
  does: string;
  /** What follows `agentcore` in the example of its help. */
  example: string;
  /** A command's code is loaded only when it runs. */
  load(): Promise<Handler | { default: Handler }>;
  /** For a subcommand. */
  under?: Command;
  /** The subcommand that runs when none is named. */
  isDefault?: boolean;
}

export type Add = (definition: Definition) => Command;

/** For a group whose subcommands take --json, and are the functions of one module by their names. */
export function subcommandsOf<Name extends string>(
  add: Add,
  under: Command,
  load: () => Promise<Record<Name, Handler>>,
  byDefault?: NoInfer<Name>,
): (name: Name, does: string, example: string) => Command {
  return (name, does, example) =>
    addJsonFlag(add({
      name,
      does,
      example: `${under.name()} ${name} ${example}`,
      load: async () => (await load())[name],
      under,
      isDefault: name === byDefault,
    }));
}
