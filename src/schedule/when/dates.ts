/** Reads one moment that is written in words, such as "next monday at 9" or "in half an hour". */
import { casual } from "chrono-node/en";
import { MINUTE_MS } from "../../base/time.ts";
import { usualHour } from "./phrases.ts";

/** Returns undefined unless the whole text is one moment. Whatever was left over could have changed its meaning. */
export function readMoment(words: string, now: Temporal.ZonedDateTime): number | undefined {
  const text = words.replace(
    /(?<=\d) in the (morning|afternoon|evening)$/,
    (_, part) => part === "morning" ? "am" : "pm",
  );
  // chrono-node knows offsets but no zones. So it works on the local clock, and the zone is applied afterwards.
  const instant = new Date(now.epochMilliseconds + now.offsetNanoseconds / 1e6);
  const [found] = casual.parse(text, { instant, timezone: 0 }, { forwardDate: true });
  if (!found || found.end || !/^((on|at|this|the) ?)*$/.test(text.replace(found.text, "").trim())) return undefined;
  const [, first, second] = /\b(\d\d?)\/(\d\d?)\b/.exec(text)?.map(Number) ?? [];
  if (first && second && first !== second && first <= 12 && second <= 12) {
    throw new Error("Either number could be the month. Write the month's name");
  }

  const { start } = found;
  if (start.tags().has("result/relativeDateAndTime")) {
    return now.epochMilliseconds + start.date().getTime() - instant.getTime();
  }
  const get = (unit: Parameters<typeof start.get>[0]): number => start.get(unit) ?? 0;
  const keepsTime = start.isCertain("hour") || start.tags().has("result/relativeDate");
  const time = keepsTime ? { hour: get("hour"), minute: get("minute") } : { hour: usualHour(text) };
  const local = Temporal.PlainDateTime.from({ year: get("year"), month: get("month"), day: get("day"), ...time });
  return start.isCertain("timezoneOffset")
    ? local.toZonedDateTime("UTC").epochMilliseconds - get("timezoneOffset") * MINUTE_MS
    : local.toZonedDateTime(now.timeZoneId).epochMilliseconds;
}
