import { runningDaemon } from "../../daemon/instance.ts";
import { InputError } from "../../protocol/errors.ts";
import { tickedRecently } from "../../service/firing/tick.ts";
import { EXIT, type Invocation } from "../invocation.ts";
import { isInteractive } from "../present.ts";
import { interruption } from "../terminal.ts";

export default async function dashboard(invocation: Invocation): Promise<number> {
  const { terminal } = invocation;
  if (!isInteractive(terminal)) throw new InputError("The dashboard needs a terminal. `agentcore runs` prints a list.");
  using stop = interruption();
  const { cwd, env, err } = terminal;
  const { showDashboard } = await import("../../../tui/dashboard/dashboard.ts");
  const service = await invocation.service();
  const jobsAreFired = (): boolean => runningDaemon(service.settings.home) !== undefined || tickedRecently(service);
  const stopped = await showDashboard({ service, cwd, stop, coloured: !env.NO_COLOR, jobsAreFired });
  err.lines(stopped.map((id) => `Run ${id} was interrupted. Go on with: agentcore resume ${id}`));
  return stop.signal.aborted ? EXIT.interrupted : EXIT.done;
}
