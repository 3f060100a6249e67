/** Decides what becomes of the slots that have come due. */
import { HOUR_MS } from "../protocol/time.ts";
import { nextSlot, type Stretch, stretchOf } from "./slots.ts";
import type { When } from "./when.ts";

/** Long enough for a laptop that is opened late, and too short for a morning's job to fire at night. */
export const DEFAULT_CATCH_UP_MS = 4 * HOUR_MS;

/** A tick that comes once a minute is on time, however small the window. */
const ON_TIME_MS = 90_000;

export interface Due {
  missed?: Stretch;
  /** The one slot to fire. */
  fireMs?: number;
  /** The first slot that is still to come. */
  nextMs?: number;
}

/** Of the slots from `fromMs` until now, the latest fires if it is within the window. The others are missed. */
export function catchUp(when: When, fromMs: number, nowMs: number, windowMs: number): Due {
  const due = stretchOf(when, fromMs, nowMs);
  const nextMs = nextSlot(when, nowMs);
  if (!due || nowMs - due.lastMs > Math.max(windowMs, ON_TIME_MS)) return { missed: due, nextMs };
  return { missed: stretchOf(when, fromMs, due.lastMs - 1), fireMs: due.lastMs, nextMs };
}
