import { kill } from "../guest/processes.ts";
import { checkProcess, type UsageLimits } from "../usage.ts";
import { hostRunnerCommand, RUNNER_ENV, spawnRunner } from "./launch.ts";
import { Runner } from "./runner.ts";

/** A runner outside any sandbox. It confines nothing, so each command that it is given must confine itself. */
export function startHostRunner(folder: string, limits: UsageLimits): Runner {
  const child = spawnRunner(hostRunnerCommand(folder), { ...RUNNER_ENV, DENO_DIR: folder });
  return new Runner({ child, destroy: () => kill(child.pid), measure: ({ pid }) => checkProcess(pid, limits) });
}
