import type { Call } from "../tools/gate.ts";
import type { Memory } from "../tools/memory.ts";
import type { Run } from "./run.ts";

export function memoryFor(_run: Run, _call: Call): Memory {
  return undefined;
}

/** The step "recall": a memory.recalled event. Returns a paragraph for the prompt, or "". */
export function recalled(_run: Run): Promise<string> {
  return Promise.resolve("");
}
