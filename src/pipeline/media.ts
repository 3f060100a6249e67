import type { Call } from "../tools/gate.ts";
import type { Media } from "../tools/media.ts";
import type { Run } from "./run.ts";

export function mediaFor(_run: Run, _call: Call): Media {
  return undefined;
}
