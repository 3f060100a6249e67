import { InputError } from "../../base/errors.ts";
import { type CliCommand, type CliInvocation, EXIT } from "../command.ts";
import { isInteractive } from "../present.ts";
import { hasScheduler } from "../scheduler.ts";
import { interruption } from "../terminal.ts";

export default function define(command: CliCommand): void {
  command.examples("dashboard").handle(dashboard);
}

async function dashboard(invocation: CliInvocation): Promise<number> {
  const { terminal } = invocation;
  if (!isInteractive(terminal)) throw new InputError("The dashboard needs a terminal. `agentcore runs` prints a list.");
  using stop = interruption();
  const { cwd, err } = terminal;
  const { showDashboard } = await import("../../../tui/dashboard/dashboard.ts");
  const service = await invocation.service();
  const stopped = await showDashboard(service, cwd, () => hasScheduler(service), stop);
  err.lines(stopped.map((id) => `Run ${id} was interrupted. Go on with: agentcore resume ${id}`));
  return stop.signal.aborted ? EXIT.interrupted : EXIT.done;
}
