/** Schedules and their slots in words. */
import cronstrue from "cronstrue";
import { DAY_MS } from "../../base/time.ts";
import { spellDuration } from "./duration.ts";
import { inZone, type When } from "./when.ts";

const WEEKDAYS = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];

export function describeWhen(when: When): string {
  if (when.kind === "interval") return `Every ${spellPeriod(when.everyMs)}`;
  if (when.kind === "once") return `Once, on ${describeSlot(when.atMs, when.zone)}`;
  const { pattern, everyHour, everyDays } = when.calendar;
  const words = describePattern(pattern);
  if (everyDays) return `${words}, every ${spellPeriod(everyDays * DAY_MS)}`;
  return !everyHour && pattern.endsWith(" * * *") ? `${words}, every day` : words;
}

/** Such as "Mon 2027-01-04 07:30". */
export function describeSlot(ms: number, zone: string): string {
  const time = inZone(ms, zone);
  const clock = time.toPlainTime().toString({ smallestUnit: time.second === 0 ? "minute" : "second" });
  return `${WEEKDAYS[time.dayOfWeek - 1]} ${time.toPlainDate()} ${clock}`;
}

function spellPeriod(ms: number): string {
  return spellDuration(ms).replace(/^1 /, "");
}

function describePattern(pattern: string): string {
  try {
    return cronstrue.toString(pattern, { use24HourTimeFormat: true });
  } catch {
    // croner reads a few extensions that cronstrue has no words for.
    return `By the cron pattern ${pattern}`;
  }
}
