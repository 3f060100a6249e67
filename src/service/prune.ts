/** Giving back the space of old runs. */
export { planPrune, prune, type PrunePlan } from "../backup/prune.ts";
export { bytesOf } from "../backup/usage.ts";
export { readDuration } from "../schedule/when/duration.ts";
