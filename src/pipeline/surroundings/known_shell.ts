/**
 * Whether the system's own sandbox ran a shell when it was last probed. This decides only which tools a model is offered,
 * so that a task need not wait for a probe. Every process still probes a sandbox before it runs any code there.
 */
import { join } from "node:path";
import type { Sandbox } from "../../../sandbox/sandbox.ts";
import { readTextIfPresent } from "../../config/text_file.ts";
import type { Run } from "../run.ts";

export function hadShell(run: Run): boolean {
  return readTextIfPresent(fileOf(run), "the last probe in") === conditionsOf(run);
}

/** `found` is absent if no sandbox works. Docker does not count, since its engine comes and goes. */
export function noteProbe(run: Run, found?: Pick<Sandbox, "backend" | "languages">): void {
  const hasShell = found !== undefined && found.backend !== "docker" && found.languages.includes("shell");
  if (hasShell !== hadShell(run)) Deno.writeTextFileSync(fileOf(run), hasShell ? conditionsOf(run) : "");
}

function fileOf({ core }: Run): string {
  return join(core.settings.home, "last_probe");
}

function conditionsOf(run: Run): string {
  return JSON.stringify([run.sandboxSettings(), run.core.settings.env.PATH, Deno.osRelease()]);
}
