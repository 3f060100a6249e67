/** Reads the text that says when a job runs. */
import { InputError, messageOf } from "../../base/errors.ts";
import { didYouMean } from "../../base/suggest.ts";
import { oneLine } from "../../base/text.ts";
import { type Calendar, readCalendar, spaceOut } from "./calendar.ts";
import { readDuration } from "./duration.ts";
import { readMoment } from "./dates.ts";
import { patternOf, readPhrase, spacedPatternOf, spellOneDay } from "./phrases.ts";
import { usualSpelling, withSmallHours } from "./spelling.ts";

type Timing =
  | { kind: "cron"; calendar: Calendar }
  /** Counts elapsed time from `startMs`, so a change of the clocks does not affect it. */
  | { kind: "interval"; startMs: number; everyMs: number }
  | { kind: "once"; atMs: number };

export type When = Timing & { zone: string };

const MAX_CHARS = 500;
const EXAMPLES = '"weekdays at 07:30", "every 15m", "30 7 * * 1-5", "next monday at 9" or "in 2h"';

/** Words that the readers would take in one sense, though people mean either. */
const AMBIGUOUS: [Pick<RegExp, "test">, string][] = [
  [{ test: hasFallingHours }, 'The later hour could be in the morning or after noon. Say it like "at 9am and 5pm"'],
  [
    /\b(month|monthly) on (the )?\d\d?(st|nd|rd|th)?, \d\d?$/,
    'The last number could be a day or an hour. Say it like "on the 1st and 15th" or "on the 1st at 15:00"',
  ],
  [/\bend of (the )?month\b/, 'It could mean once or every month. Say "end of this month" or "end of every month"'],
  [
    /^(on )?(the )?last (?!.*\b(of|in|month|monthly)\b)/,
    'It could be in the past. For every month, say it like "last friday of the month"',
  ],
];

/** As in "at 9 and 5". */
function hasFallingHours(text: string): boolean {
  const hours = /\bat (\d\d?(?:(?:,? and (?:at )?|, )\d\d?)+)$/.exec(text)?.[1]?.match(/\d+/g)?.map(Number) ?? [];
  return hours.every((hour) => hour <= 12) && hours.some((hour, index) => hour < (hours[index - 1] ?? 0));
}

/** What to say in place of some words that cannot be read. */
const ADVICE: [RegExp, string][] = [
  [
    /^(twice|\d+ times|bi-?weekly)\b/,
    'Name the times or days, like "daily at 8, 13 and 18" or "mondays and thursdays".',
  ],
  [
    /^(hourly|every [\d ]*(m|mins?|minutes?|h|hours?)) (on|from|between|during) /,
    'For a part of the day or week, use cron. "*/30 9-17 * * 1-5" is every 30 minutes from 9:00 to 17:30 on weekdays.',
  ],
  [/^every (2nd|second) [a-z]*day\b/, 'Say "every other", or "second monday of the month".'],
  [/^(on |every )?(the )?\d\d?(st|nd|rd|th)\b/, 'Say which month, like "15 March" or "the 15th of every month".'],
];

/** Reads what a user has just written. "every 15m" and "tomorrow" count from `fromMs`. */
export function readWhen(text: string, zone: string, fromMs: number): When {
  return readWith(text, zone, (spelt) => {
    const [, doubt] = AMBIGUOUS.find(([words]) => words.test(spelt)) ?? [];
    if (doubt) throw new Error(doubt);
    // Otherwise "2 days" would be every day at 2.
    const tidy = /^\d+ days?$/.test(spelt) ? `in ${spelt}` : withSmallHours(spelt);
    const oneDay = spellOneDay(tidy);
    const timing = !oneDay && readTiming(tidy, zone, fromMs);
    if (timing) return timing;
    const atMs = readMoment(oneDay ?? tidy, inZone(fromMs - fromMs % 1000, zone));
    return atMs === undefined ? undefined : { kind: "once", atMs };
  });
}

/**
 * Reads the words of a stored job again, always to the same slots. A job for one moment stores that moment instead, so
 * a stored "friday at 5pm" without one is weekly.
 */
export function readStoredWhen(text: string, zone: string, fromMs: number): When {
  return readWith(text, zone, (tidy) => readTiming(tidy, zone, fromMs));
}

function readWith(text: string, zone: string, read: (tidy: string) => Timing | undefined): When {
  const tidy = usualSpelling(text);
  let problem = ADVICE.find(([words]) => words.test(tidy))?.[1] ?? `Say it like ${EXAMPLES}.`;
  try {
    const timing = tidy.length <= MAX_CHARS && read(tidy);
    if (timing) return { ...timing, zone };
  } catch (error) {
    problem = `${messageOf(error).replace(/^(CronPattern|Error|Temporal error): |\.$/g, "")}.`;
  }
  throw new InputError(`Cannot read the schedule "${oneLine(text, 80)}". ${problem}`);
}

/** Returns the official spelling of a time zone. The default is this machine's zone. */
export function readZone(name: string = Temporal.Now.timeZoneId()): string {
  try {
    return new Temporal.ZonedDateTime(0n, name).timeZoneId;
  } catch {
    const zones = Intl.supportedValuesOf("timeZone");
    const city = zones.find((zone) => zone.toLowerCase().endsWith(`/${name.toLowerCase().replaceAll(" ", "_")}`));
    const hint = didYouMean(city ?? name, zones) || " Give a name such as Europe/Berlin or UTC.";
    throw new InputError(`There is no time zone "${oneLine(name, 80)}".${hint}`);
  }
}

/** Reads an ISO date or time. Without an offset, it is read in `zone`. */
export function readInstant(text: string, zone: string): number | undefined {
  const iso = text.replace(" at ", " ").replace(/ (\d:)/, " 0$1");
  if (!/^\d{4}-\d\d-\d\d([t ]|$)/i.test(iso)) return undefined;
  try {
    const hasOffset = /[t ].*(z|[+-]\d\d(:?\d\d)?)(\[.*\])?$/i.test(iso);
    return (hasOffset ? Temporal.Instant.from(iso) : Temporal.PlainDateTime.from(iso).toZonedDateTime(zone))
      .epochMilliseconds;
  } catch {
    return undefined;
  }
}

export function inZone(ms: number, zone: string): Temporal.ZonedDateTime {
  return Temporal.Instant.fromEpochMilliseconds(ms).toZonedDateTimeISO(zone);
}

function readTiming(text: string, zone: string, fromMs: number): Timing | undefined {
  const startMs = fromMs - fromMs % 1000;
  const [, word, length = ""] = /^@?(every|in) (.+)$/.exec(text) ?? [];
  const ms = readDuration(
    length.replace(/^half (an )?hour$/, "30m").replace(/^other /, "2 ").replace(/^[a-z]+$/, "1 $&"),
  );
  if (ms === 0) throw new Error("The time between must be a second or more");
  if (ms) return word === "in" ? { kind: "once", atMs: startMs + ms } : { kind: "interval", startMs, everyMs: ms };

  const atMs = readInstant(text, zone) ?? readTodayOrTomorrow(text, zone, fromMs);
  if (atMs !== undefined) return { kind: "once", atMs };
  if (/^\d{4}-\d/.test(text)) throw new Error("There is no such date and time. Write it like 2027-03-01 09:00");

  const pattern = patternOf(text) ?? (/^[\d*]\S* [\d*]/.test(text) ? text : undefined);
  if (pattern !== undefined) return { kind: "cron", calendar: readCalendar(pattern.toUpperCase()) };
  const spaced = spacedPatternOf(text);
  return spaced && { kind: "cron", calendar: spaceOut(readCalendar(spaced.pattern), spaced.everyDays, zone, fromMs) };
}

function readTodayOrTomorrow(text: string, zone: string, fromMs: number): number | undefined {
  const phrase = readPhrase(text);
  const days = ["today", "tomorrow"].indexOf(phrase?.days ?? "");
  if (!phrase || days < 0) return undefined;
  return inZone(fromMs, zone).add({ days }).withPlainTime({ hour: phrase.hour, minute: phrase.minute })
    .epochMilliseconds;
}
