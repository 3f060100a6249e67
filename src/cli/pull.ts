import { bar } from "../base/text.ts";
import { modelToPull, pullModel } from "../service/models.ts";
import type { Service } from "../service/service.ts";
import { toned } from "./output.ts";
import type { Terminal } from "./terminal.ts";

/** If Ollama is running and has no model for the work, offers to get one. Returns whether it did. */
export async function offerPull(terminal: Terminal, service: Service, { yes = false } = {}): Promise<boolean> {
  const name = (yes || terminal.attended) && await modelToPull(service);
  if (!name) return false;
  const question = `Ollama is running but has no model that can call tools. Download ${name} (a few GB)?`;
  if (!yes && !await terminal.confirm(question)) return false;

  const { err } = terminal;
  let shown = "";
  await pullModel(service.settings, name, ({ status, completed = 0, total }) => {
    const part = total ? completed / total : 0;
    const progress = total ? ` ${bar(part, 24).padEnd(24, "░")} ${Math.floor(part * 100)}%` : "";
    // A log gets a line for each tenth. A terminal gets one line that is rewritten.
    const step = `${status} ${Math.floor(part * 10)}`;
    if (err.isTerminal) err.partial(status + progress, { over: true });
    else if (step !== shown) err.line(status + progress);
    shown = step;
  }, new AbortController().signal).finally(() => err.isTerminal && err.line());
  err.line(toned("good", `${name} is ready.`));
  return true;
}
