import { serveEditorOnStdio } from "../../acp/agent.ts";
import { checkAllowed } from "../../service/runs.ts";
import type { CliCommand, CliInvocation } from "../command.ts";
import { addRunFlags, requestOf, type RunFlags } from "../run_flags.ts";
import { interruption } from "../terminal.ts";

/** Flags of `run` that mean nothing where the editor names the folder and the files, and shows the run. */
const NOT_FOR_EDITORS = ["--json", "--events", "--plain", "--file", "--project", "--workspace", "--dry-run"];

export default function define(command: CliCommand): void {
  addRunFlags(command.examples("acp --budget 0.50").handle(serve));
  Object.assign(command, { options: command.options.filter(({ long = "" }) => !NOT_FOR_EDITORS.includes(long)) });
}

/** Nothing but the protocol may reach stdout. */
async function serve(invocation: CliInvocation<RunFlags>): Promise<void> {
  const service = await invocation.service();
  const request = requestOf(invocation);
  await checkAllowed(service, request);
  const { attended, err } = invocation.terminal;
  if (attended) {
    err.line("This command is for an editor to start. It speaks the Agent Client Protocol. Ctrl-C ends it.");
  }
  using stop = interruption();
  await serveEditorOnStdio(service, request, stop.signal);
}
