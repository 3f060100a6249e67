import type { Steps } from "../store/steps.ts";
import type { Service } from "./service.ts";

/** Called each time a run stops. */
export async function learnFromRun(_service: Service, _steps: Steps): Promise<void> {}
