/** Reads the WHEN of a job. */
import { InputError, messageOf } from "../protocol/errors.ts";
import { didYouMean } from "../protocol/suggest.ts";
import { oneLine } from "../protocol/text.ts";
import { type Calendar, readCalendar } from "./calendar.ts";
import { readDuration } from "./duration.ts";
import { patternOf, readPhrase } from "./phrases.ts";

type Times =
  | { kind: "cron"; calendar: Calendar }
  /** Counts real time from `startMs`, whatever the clocks on the wall do. */
  | { kind: "interval"; startMs: number; everyMs: number }
  | { kind: "once"; atMs: number };

export type When = Times & { zone: string };

const MAX_CHARS = 500;
const EXAMPLES = '"weekdays at 07:30", "every 15m", "30 7 * * 1-5", "2027-03-01 09:00" or "in 2h"';

/** `fromMs` is what "every 15m" and "tomorrow" count from. With the same three values it gives the same slots. */
export function readWhen(text: string, zone: string, fromMs: number): When {
  const tidy = text.trim().replace(/\s+/g, " ").toLowerCase();
  let problem = `Say it like ${EXAMPLES}.`;
  try {
    const times = tidy.length <= MAX_CHARS && readTimes(tidy, zone, fromMs);
    if (times) return { ...times, zone };
  } catch (error) {
    problem = `${messageOf(error).replace(/^(CronPattern|Error|Temporal error): |\.$/g, "")}.`;
  }
  throw new InputError(`Cannot read the schedule "${oneLine(text, 80)}". ${problem}`);
}

/** The zone's own spelling. With no name, this machine's zone. */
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

/** An ISO date or time. One with no offset is in `zone`. */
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

function readTimes(text: string, zone: string, fromMs: number): Times | undefined {
  const startMs = fromMs - fromMs % 1000;
  const [, word, length = ""] = /^@?(every|in) (.+)$/.exec(text) ?? [];
  const ms = readDuration(/^[a-z]+$/.test(length) ? `1 ${length}` : length);
  if (ms === 0) throw new Error("The time between must be a second or more");
  if (ms) return word === "in" ? { kind: "once", atMs: startMs + ms } : { kind: "interval", startMs, everyMs: ms };

  const atMs = readInstant(text, zone) ?? readNearDay(text, zone, fromMs);
  if (atMs !== undefined) return { kind: "once", atMs };
  if (/^\d{4}-\d/.test(text)) throw new Error("There is no such date and time. Write it like 2027-03-01 09:00");

  const pattern = patternOf(text) ?? (/^[\d*]\S* [\d*]/.test(text) ? text : undefined);
  return pattern === undefined ? undefined : { kind: "cron", calendar: readCalendar(pattern.toUpperCase()) };
}

function readNearDay(text: string, zone: string, fromMs: number): number | undefined {
  const phrase = readPhrase(text);
  const days = ["today", "tomorrow"].indexOf(phrase?.days ?? "");
  if (!phrase || days < 0) return undefined;
  return inZone(fromMs, zone).add({ days }).withPlainTime({ hour: phrase.hour, minute: phrase.minute })
    .epochMilliseconds;
}
