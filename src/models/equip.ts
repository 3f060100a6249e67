import type { Account } from "../protocol/cost.ts";
import type { Clock } from "../protocol/wait.ts";
import { withConstrainedCalls } from "./constrained_calls.ts";
import { withMeter } from "./meter.ts";
import type { Model } from "./model.ts";
import { withNormalising } from "./normalise.ts";
import { withRetry } from "./retry.ts";

/** Readies a bare model for use. The meter is innermost, so that it sees every attempt and every unusable reply. */
export function equip(model: Model, account: Account, clock: Clock, { aids = true } = {}): Model {
  const metered = withMeter(model, account, clock);
  if (!aids) return withRetry(withNormalising(metered, { mend: false }), clock);
  const { tools, tiny } = model.info;
  const tuned: Model = { ...metered, complete: (request) => metered.complete({ ...request, mayRepeat: tiny }) };
  return withRetry(withNormalising(tools && !tiny ? tuned : withConstrainedCalls(tuned)), clock);
}
