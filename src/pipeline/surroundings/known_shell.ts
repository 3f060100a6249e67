/**
 * Whether the system's own sandbox ran a shell when it was last probed. This decides only which tools a model is offered,
 * so that a task need not wait for a probe. Every process still probes a sandbox before it runs any code there.
 */
import { join } from "node:path";
import type { Sandbox } from "../../../sandbox/sandbox.ts";
import type { Run } from "../run.ts";

export function hadShell(run: Run): boolean {
  try {
    return Deno.readTextFileSync(fileOf(run)) === conditionsOf(run);
  } catch {
    return false;
  }
}

/** `found` is absent if no sandbox works. Docker does not count, since its engine comes and goes. */
export function noteProbe(run: Run, found?: Pick<Sandbox, "backend" | "languages">): void {
  const hasShell = found !== undefined && found.backend !== "docker" && found.languages.includes("shell");
  try {
    if (hasShell !== hadShell(run)) Deno.writeTextFileSync(fileOf(run), hasShell ? conditionsOf(run) : "");
  } catch {
    // The file only saves time, so no run may fail of it.
  }
}

function fileOf({ core }: Run): string {
  return join(core.settings.home, "last_probe");
}

function conditionsOf(run: Run): string {
  return JSON.stringify([run.sandboxSettings(), run.core.settings.env.PATH, Deno.osRelease()]);
}
