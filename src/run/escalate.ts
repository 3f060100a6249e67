/** Work that the cheap model failed at goes to the worker model. */
import type { Role } from "../config/settings.ts";
import { keys } from "../protocol/keys.ts";
import { modelIfUp } from "./ask_model.ts";
import type { StepFailure } from "./retries.ts";
import type { Run } from "./run.ts";

interface Escalation {
  /** The role that tries first. */
  role: Role;
  node?: string;
  /** False keeps the first role, whatever happens. */
  enabled?: boolean;
  /** Has the last word, once a stronger model has been found. */
  permitted?(failure: StepFailure): Promise<boolean> | boolean;
}

/**
 * Returns a function that makes an attempt, and a second one if that failed and can be escalated. It keeps the role
 * and goes on counting attempts, so that it can be called again after a resume.
 */
export function escalating<Result extends Partial<StepFailure> & { final?: boolean }>(
  run: Run,
  escalation: Escalation,
  attempt: (role: Role, number: number) => Promise<Result>,
): () => Promise<Result> {
  let { role } = escalation;
  let attempts = 0;
  return async () => {
    const result = await attempt(role, ++attempts);
    const { failedAt, error = "", badInput, final } = result;
    if (failedAt === undefined || final || role !== "cheap" || escalation.enabled === false) return result;
    if (!await mayEscalate(run, escalation, { failedAt, error, badInput })) return result;
    role = "worker";
    return await attempt(role, ++attempts);
  };
}

function mayEscalate(run: Run, { node, permitted }: Escalation, failure: StepFailure): Promise<boolean> {
  return run.retries.take(
    keys.escalation(failure.failedAt),
    { node, kind: "move-up", reason: failure.error },
    async () => {
      const [cheap, worker] = await Promise.all([modelIfUp(run, "cheap"), modelIfUp(run, "worker")]);
      if (worker === undefined || worker.info.spec === cheap?.info.spec) return false;
      // A wrong key is just as wrong for the provider's larger model.
      if (failure.badInput && cheap?.info.provider === worker.info.provider) return false;
      return await permitted?.(failure) ?? true;
    },
  );
}
