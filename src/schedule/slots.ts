/** A slot is an instant at which a job is due. */
import { slotsByDay } from "./calendar.ts";
import { inZone, type When } from "./when.ts";

/** Consecutive slots. However many there are, they are counted and never listed. */
export interface Stretch {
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
export function stretchOf(when: When, fromMs: number, untilMs: number): Stretch | undefined {
  const firstMs = nextSlot(when, fromMs - 1);
  if (firstMs === undefined || firstMs > untilMs) return undefined;
  if (when.kind === "once") return { firstMs, lastMs: firstMs, count: 1 };
  if (when.kind === "interval") {
    const more = Math.floor((untilMs - firstMs) / when.everyMs);
    return { firstMs, lastMs: firstMs + more * when.everyMs, count: more + 1 };
  }
  const stretch = { firstMs, lastMs: firstMs, count: 1 };
  for (const day of slotsByDay(when.calendar, when.zone, firstMs)) {
    for (const slot of day) {
      if (slot > untilMs) return stretch;
      if (slot > stretch.lastMs) stretch.count++;
      stretch.lastMs = slot;
    }
  }
  return stretch;
}

/** The number of slots in the busiest calendar month of the year that begins with the next slot. */
export function mostSlotsInAMonth(when: When, afterMs: number): number {
  const firstMs = nextSlot(when, afterMs);
  if (firstMs === undefined) return 0;
  const first = inZone(firstMs, when.zone).with({ day: 1 }).startOfDay();
  const startOf = (months: number): number => first.add({ months }).epochMilliseconds;
  const countIn = (month: number): number => stretchOf(when, startOf(month), startOf(month + 1) - 1)?.count ?? 0;
  return Math.max(...Array.from({ length: 13 }, (_, month) => countIn(month)));
}
