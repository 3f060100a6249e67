/** A slot is an instant at which a job is due. */
import { slotsByDay } from "./calendar.ts";
import { inZone, type When } from "./when.ts";

/** cron ticks once a minute, so a slot this late still runs, however small the catch-up window is. */
const ON_TIME_MS = 90_000;

/** Consecutive slots. They are counted and not listed, because there can be millions. */
export interface SlotRange {
  firstMs: number;
  lastMs: number;
  count: number;
}

/** Up to `count` slots after `afterMs`. */
export function nextSlots(when: When, afterMs: number, count: number): number[] {
  if (when.kind === "once") return when.atMs > afterMs ? [when.atMs] : [];
  if (when.kind === "interval") {
    const passed = Math.max(0, Math.floor((afterMs - when.startMs) / when.everyMs));
    return Array.from({ length: count }, (_, index) => when.startMs + (passed + index + 1) * when.everyMs);
  }
  const slots: number[] = [];
  for (const day of slotsByDay(when.calendar, when.zone, afterMs)) {
    slots.push(...day.filter((slot) => slot !== slots.at(-1)));
    if (slots.length >= count) break;
  }
  return slots.slice(0, count);
}

export function nextSlot(when: When, afterMs: number): number | undefined {
  return nextSlots(when, afterMs, 1)[0];
}

/** The slots from `fromMs` to `untilMs`, both included. */
export function slotsBetween(when: When, fromMs: number, untilMs: number): SlotRange | undefined {
  const firstMs = nextSlot(when, fromMs - 1);
  if (firstMs === undefined || firstMs > untilMs) return undefined;
  if (when.kind === "once") return { firstMs, lastMs: firstMs, count: 1 };
  if (when.kind === "interval") {
    const more = Math.floor((untilMs - firstMs) / when.everyMs);
    return { firstMs, lastMs: firstMs + more * when.everyMs, count: more + 1 };
  }
  const range = { firstMs, lastMs: firstMs, count: 1 };
  for (const day of slotsByDay(when.calendar, when.zone, firstMs)) {
    for (const slot of day) {
      if (slot > untilMs) return range;
      if (slot > range.lastMs) range.count++;
      range.lastMs = slot;
    }
  }
  return range;
}

/** The number of slots in the busiest calendar month of the year that begins with the next slot. */
export function mostSlotsInAMonth(when: When, afterMs: number): number {
  const firstMs = nextSlot(when, afterMs);
  if (firstMs === undefined) return 0;
  const first = inZone(firstMs, when.zone).with({ day: 1 }).startOfDay();
  const startOf = (months: number): number => first.add({ months }).epochMilliseconds;
  const countIn = (month: number): number => slotsBetween(when, startOf(month), startOf(month + 1) - 1)?.count ?? 0;
  return Math.max(...Array.from({ length: 13 }, (_, month) => countIn(month)));
}

export interface DueSlots {
  missed?: SlotRange;
  /** The one slot to run. */
  runMs?: number;
  /** The first slot that is still to come. */
  nextMs?: number;
}

/** Of the slots from `fromMs` until now, the latest runs if it is within the window. The others are missed. */
export function catchUp(when: When, fromMs: number, nowMs: number, windowMs: number): DueSlots {
  const due = slotsBetween(when, fromMs, nowMs);
  const nextMs = nextSlot(when, nowMs);
  if (!due || nowMs - due.lastMs > Math.max(windowMs, ON_TIME_MS)) return { missed: due, nextMs };
  return { missed: slotsBetween(when, fromMs, due.lastMs - 1), runMs: due.lastMs, nextMs };
}
