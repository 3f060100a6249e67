import { count } from "../../base/text.ts";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../base/time.ts";

const UNITS = [
  { name: "week", spelling: /^(w|weeks?)$/, ms: 7 * DAY_MS },
  { name: "day", spelling: /^(d|days?)$/, ms: DAY_MS },
  { name: "hour", spelling: /^(h|hrs?|hours?)$/, ms: HOUR_MS },
  { name: "minute", spelling: /^(m|mins?|minutes?)$/, ms: MINUTE_MS },
  { name: "second", spelling: /^(s|secs?|seconds?)$/, ms: 1000 },
];
const PART = /(\d+(?:\.\d+)?) ?([a-z]+) ?/g;
const LONGEST_MS = 3660 * DAY_MS;

/** Reads "90s", "2 hours" or "1h30m", to the second and up to ten years. Returns nothing for any other text. */
export function readDuration(text: string): number | undefined {
  const parts = [...text.toLowerCase().matchAll(PART)];
  if (parts.length === 0 || parts.map(([whole]) => whole).join("").length !== text.length) return undefined;
  const ms = parts.reduce(
    (sum, [, amount, unit = ""]) =>
      sum + Number(amount) * (UNITS.find(({ spelling }) => spelling.test(unit))?.ms ?? NaN),
    0,
  );
  return ms <= LONGEST_MS ? Math.round(ms / 1000) * 1000 : undefined;
}

/** Writes a duration in the largest unit that fits exactly, such as "90 minutes". */
export function spellDuration(ms: number): string {
  const unit = UNITS.find((unit) => ms >= unit.ms && ms % unit.ms === 0);
  return unit ? count(ms / unit.ms, unit.name) : count(ms / 1000, "second");
}
