import type { Assignment } from "../tools/delegate.ts";
import type { Call } from "../tools/gate.ts";
import type { Run } from "./run.ts";

export function delegate(_run: Run, _call: Call, _a: Assignment): Promise<{ answer: string; untrusted: boolean }> {
  throw new Error();
}
