import { expectsShell } from "../../sandbox/open.ts";
import { InputError } from "../base/errors.ts";
import type { Run } from "../run/run.ts";
import { sandboxSettingsOf } from "../run/sandbox.ts";
import type { Tool } from "../tools/tool.ts";

interface Usable {
  tools: string[];
  /** What a model should know about the tools that it does not get. */
  notes: string[];
}

/** The tools that this run may have, that this machine's sandbox can run, and that say they are of use. */
export async function usableTools(run: Run): Promise<Usable> {
  const { ceiling } = run.options;
  const { canRun, note } = await sandboxAbility(run);
  const usable: Usable = { tools: [], notes: note ? [note] : [] };
  for (const tool of run.service.tools.values()) {
    if (ceiling?.tools?.includes(tool.name) === false || tool.refusal?.(run) || !canRun(tool)) continue;
    const offer = await tool.offer?.(run) ?? { offered: true };
    if (offer.offered) usable.tools.push(tool.name);
    if (offer.note) usable.notes.push(offer.note);
  }
  return usable;
}

async function sandboxAbility(run: Run): Promise<{ canRun(tool: Tool): boolean; note?: string }> {
  const settings = sandboxSettingsOf(run);
  try {
    if (await expectsShell(settings, run.service.settings.env)) return { canRun: () => true };
    return { canRun: (tool) => tool.language?.({}) !== "shell", note: "Only TypeScript (Deno) can run here." };
  } catch (error) {
    if (!(error instanceof InputError) || settings.backend !== "auto") throw error;
    await run.notice(`No code will be run. ${error.message}`);
    return { canRun: (tool) => tool.effect !== "execute" };
  }
}
