import type { Account } from "../protocol/cost.ts";
import type { Clock } from "../protocol/wait.ts";
import { withMeter } from "./meter.ts";
import type { Model } from "./model.ts";
import { withNormalising } from "./normalise.ts";
import { withRetry } from "./retry.ts";

/** Readies a bare model for use. The meter is innermost, so that it sees every attempt and every unusable reply. */
export function equip(model: Model, account: Account, clock: Clock): Model {
  return withRetry(withNormalising(withMeter(model, account, clock)), clock);
}
