import { Command, CommanderError } from "commander";
import { InputError, messageOf } from "../protocol/errors.ts";
import { openService, type Service } from "../service/service.ts";
import { ConflictError } from "../workspace/snapshot_types.ts";
import { EXIT } from "./invocation.ts";
import { toned } from "./output.ts";
import { buildProgram } from "./program/program.ts";
import { Terminal } from "./terminal.ts";

/** Returns the exit status. Every failure ends here as one message, with no stack trace unless AGENTCORE_DEBUG is set. */
export async function main(args: string[], env: Record<string, string>): Promise<number> {
  const terminal = new Terminal(env, currentFolder());
  let service: Service | undefined;
  let status: number = EXIT.done;

  const root = new Command().exitOverride().showSuggestionAfterError().configureOutput({
    writeOut: (text) => terminal.out.partial(text),
    writeErr: (text) => terminal.err.partial(text),
  });
  const program = buildProgram(root, async (handler, command) => {
    status = await handler({
      terminal,
      args: command.args,
      flags: command.opts() as never,
      service: async () => service ??= await openService(env),
    }) ?? EXIT.done;
  });

  try {
    const fallback = terminal.attended && terminal.out.isTerminal && env.TERM !== "dumb" ? "dashboard" : "--help";
    await program.parseAsync(args.length > 0 ? args : [fallback], { from: "user" });
    return status;
  } catch (error) {
    if (error instanceof CommanderError) return error.exitCode === 0 ? EXIT.done : EXIT.badInput;
    const message = env.AGENTCORE_DEBUG && error instanceof Error ? error.stack ?? "" : messageOf(error);
    terminal.err.line(toned("bad", "error: "), service?.redactor.text(message) ?? message);
    return error instanceof InputError && !(error instanceof ConflictError) ? EXIT.badInput : EXIT.failed;
  } finally {
    service?.[Symbol.dispose]();
  }
}

/** The folder may have been deleted under the shell, which matters only to a run that would work in it. */
function currentFolder(): string {
  try {
    return Deno.cwd();
  } catch {
    return "/(the current folder, which no longer exists)";
  }
}
