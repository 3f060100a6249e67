import { InputError } from "../../protocol/errors.ts";
import { EXIT, type Invocation } from "../invocation.ts";
import { isInteractive } from "../present.ts";
import { interruption } from "../terminal.ts";

export default async function dashboard({ terminal, service }: Invocation): Promise<number> {
  if (!isInteractive(terminal)) throw new InputError("The dashboard needs a terminal. `agentcore runs` prints a list.");
  using stop = interruption();
  const { cwd, env, err } = terminal;
  const { showDashboard } = await import("../../../tui/dashboard/dashboard.ts");
  const stopped = await showDashboard({ service: await service(), cwd, stop, coloured: !env.NO_COLOR });
  err.lines(stopped.map((id) => `Run ${id} was interrupted. Go on with: agentcore resume ${id}`));
  return stop.signal.aborted ? EXIT.interrupted : EXIT.done;
}
