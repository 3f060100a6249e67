import { CommanderError } from "commander";
import { InputError, messageOf } from "../base/errors.ts";
import { writeFailureOf } from "../base/terminal_text.ts";
import { explainFileError } from "../base/text_file.ts";
import { ConflictError } from "../service/errors.ts";
import { setUpNetwork } from "../service/network.ts";
import { openService, type Service } from "../service/service.ts";
import { EXIT, type HandlerRunner } from "./command.ts";
import { toned } from "./output.ts";
import { buildProgram } from "./program.ts";
import { Terminal } from "./terminal.ts";

/** Returns the exit status. Every failure ends here as one message, with no stack trace unless AGENTCORE_DEBUG is set. */
export async function main(args: string[], env: Record<string, string>): Promise<number> {
  const terminal = new Terminal(env, currentFolder());
  const status = await runCommand(args, terminal);
  // A terminal fails only once it has been closed.
  const failure = !terminal.out.isTerminal && writeFailureOf(Deno.stdout);
  if (!failure) return status;
  terminal.err.line(toned("bad", "error: "), `Cannot write to standard output: ${explainFileError(failure)}.`);
  return status === EXIT.done ? EXIT.failed : status;
}

async function runCommand(args: string[], terminal: Terminal): Promise<number> {
  const { env } = terminal;
  let service: Service | undefined;
  let status: number = EXIT.done;

  const runHandler: HandlerRunner = async (handler, command) => {
    status = await handler({
      terminal,
      args: command.args,
      flags: command.opts() as never,
      result: (json, text) => command.opts().json ? terminal.out.json(json) : terminal.out.lines([text].flat()),
      async service() {
        if (service) return service;
        service = await openService(env);
        setUpNetwork(service.settings);
        return service;
      },
    }) ?? EXIT.done;
  };
  const program = buildProgram(runHandler, {
    writeOut: (text) => terminal.out.partial(text),
    writeErr: (text) => terminal.err.partial(text),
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
