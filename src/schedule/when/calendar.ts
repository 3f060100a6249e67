/**
 * Reads a cron pattern as days and local times of day. croner is only asked for the days, in UTC, so it never meets a
 * change of the clocks. This file decides what happens at such a change.
 */
import { Cron, CronPattern } from "croner";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../base/time.ts";

export interface Calendar {
  pattern: string;
  /** The times of day, counted from midnight and sorted. */
  timesMs: number[];
  everyHour: boolean;
  /** If set, the days with slots are this far apart, and the pattern's other days are left out. */
  everyDays?: number;
  /** The midnight of the first day after this one that has slots. */
  dayAfter(midnight: number): number | undefined;
}

export function readCalendar(pattern: string): Calendar {
  const fields = pattern.split(" ");
  if (fields.length !== 5) {
    throw new Error('Cron has five fields: minute, hour, day, month and weekday. For seconds, say "every 30s"');
  }
  const { hour, minute } = new CronPattern(pattern);
  const chosen = (flags: number[]): number[] => flags.flatMap((flag, index) => flag ? [index] : []);
  const days = new Cron(["0", "0", ...fields.slice(2)].join(" "), { utcOffset: 0 });
  return {
    pattern,
    timesMs: chosen(hour).flatMap((h) => chosen(minute).map((m) => h * HOUR_MS + m * MINUTE_MS)),
    everyHour: hour.every(Boolean),
    dayAfter: (midnight) => days.nextRun(new Date(midnight))?.getTime(),
  };
}

/** Keeps one day in `everyDays`, starting with the day of the first slot after `fromMs`. */
export function spaceOut(calendar: Calendar, everyDays: number, zone: string, fromMs: number): Calendar {
  const [[firstMs = fromMs] = []] = slotsByDay(calendar, zone, fromMs);
  const firstDay = Temporal.Instant.fromEpochMilliseconds(firstMs).toZonedDateTimeISO(zone).toPlainDate()
    .toZonedDateTime("UTC").epochMilliseconds;
  const stepMs = everyDays * DAY_MS;
  const dayAfter = (midnight: number): number =>
    firstDay + Math.max(0, Math.floor((midnight - firstDay) / stepMs) + 1) * stepMs;
  return { ...calendar, everyDays, dayAfter };
}

/** Yields the slots after `afterMs` in order, one day at a time. */
export function* slotsByDay(calendar: Calendar, zone: string, afterMs: number): Generator<number[]> {
  // No zone is a whole day behind UTC, so the first day that matters comes after this one.
  const start = (Math.floor(afterMs / DAY_MS) - 2) * DAY_MS;
  for (let day = calendar.dayAfter(start); day !== undefined; day = calendar.dayAfter(day)) {
    const slots = slotsOn(calendar, zone, day).filter((slot) => slot > afterMs);
    if (slots.length > 0) yield slots;
  }
}

/**
 * When the clocks change, a pattern that covers every hour goes on at the same intervals. Any other pattern runs once
 * for each of its times of day.
 */
function slotsOn({ timesMs, everyHour }: Calendar, zone: string, midnight: number): number[] {
  const eve = Temporal.Instant.fromEpochMilliseconds(midnight - DAY_MS).toZonedDateTimeISO(zone);
  const change = eve.getTimeZoneTransition("next");
  const oldOffsetMs = eve.offsetNanoseconds / 1e6;
  if (!change || change.epochMilliseconds > midnight + 2 * DAY_MS) {
    return timesMs.map((time) => midnight + time - oldOffsetMs);
  }

  const changeMs = change.epochMilliseconds;
  const newOffsetMs = change.offsetNanoseconds / 1e6;
  const slots = timesMs.flatMap((time) => {
    const [byOldClock, byNewClock] = [midnight + time - oldOffsetMs, midnight + time - newOffsetMs];
    const readings = [...byOldClock < changeMs ? [byOldClock] : [], ...byNewClock >= changeMs ? [byNewClock] : []];
    if (everyHour) return readings;
    // The clocks may jump over this time. The slot then moves forward with them, but never past midnight.
    return readings[0] ?? Math.min(byOldClock, midnight + DAY_MS - newOffsetMs);
  });
  return [...new Set(slots)].sort((a, b) => a - b);
}
