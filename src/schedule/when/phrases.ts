/**
 * Reads schedules that repeat and are written in words, which chrono-node does not do. The text must be in lower case,
 * with single spaces. Each function returns undefined for a text of another form.
 */
import { monthFieldsOf } from "./months.ts";
import { DAY_NAMES, weekdayNumber } from "./names.ts";

const DAY_GROUPS = new Map([["daily", "*"], ["day", "*"], ["weekday", "1-5"], ["workday", "1-5"], ["weekend", "6,0"]]);
const NICKNAMES = new Map([
  ["hourly", "0 * * * *"],
  ["on the hour", "0 * * * *"],
  ["every hour on the hour", "0 * * * *"],
  ["daily", "0 0 * * *"],
  ["midnight", "0 0 * * *"],
  ["weekly", "0 0 * * 0"],
  ["monthly", "0 0 1 * *"],
  ["yearly", "0 0 1 1 *"],
  ["annually", "0 0 1 1 *"],
]);
/** The hour that each part of the day means when no time is given. */
const USUAL_HOURS = { morning: 9, afternoon: 15, evening: 19, night: 22 };
const DAY_PART = /(?:in the |at )?\b(?:to)?(morning|afternoon|evening|night)(s?)\b/;
const TIME = String.raw`\d{1,2}(?:[:.]\d\d)? ?(?:am|pm|o'clock)?|noon|midnight`;
const DAYS_FIRST = new RegExp(`^(?<days>.+?),? (?:at )?(?<time>${TIME})$`);
const TIME_FIRST = new RegExp(`^(?:at )?(?<time>${TIME}),? (?<days>.+)$`);
const SEVERAL_TIMES = new RegExp(`^(.+) at ((?:${TIME})(?:(?:,? and (?:at )?|, )(?:${TIME}))+)$`);

export interface TimePhrase {
  days: string;
  hour: number;
  minute: number;
}

export function usualHour(text: string): number {
  return USUAL_HOURS[(DAY_PART.exec(text)?.[1] ?? "morning") as keyof typeof USUAL_HOURS];
}

/** "weekdays at 07:30", "tomorrow 9pm", "at noon on sundays", "every evening at 7". */
export function readPhrase(text: string): TimePhrase | undefined {
  const [, part, plural] = DAY_PART.exec(text) ?? [];
  // "mornings at 7" repeats just as "every morning at 7" does.
  const rest = text.replace(DAY_PART, "").replace(/ +/g, " ").trim().replace(/^(?=at |\d|$)/, plural ? "every " : "")
    .trim();
  const { days = rest, time = String(usualHour(text)) } = (DAYS_FIRST.exec(rest) ?? TIME_FIRST.exec(rest))?.groups ??
    {};
  const [, hours, minutes = "0", half] =
    /^(\d+)(?:[:.](\d+))? ?(am|pm)?/.exec(time.replace("noon", "12").replace("midnight", "0")) ?? [];
  const [hour, minute] = [Number(hours), Number(minutes)];
  if (minute > 59 || (half ? hour < 1 || hour > 12 : hour > 23)) return undefined;
  if (half) return { days, hour: hour % 12 + (half === "pm" ? 12 : 0), minute };
  if (!part || part === "morning" || hour === 0 || hour > 12) return { days, hour, minute };
  // "At 2 at night" and "at 12 at night" are not in the afternoon.
  return { days, hour: hour % 12 + (part === "night" && hour % 12 < 6 ? 0 : 12), minute };
}

/** The cron pattern of a phrase that repeats, or of a nickname such as @daily. */
export function patternOf(text: string): string | undefined {
  const [, before, times] = SEVERAL_TIMES.exec(text) ?? [];
  if (times) return joinHours(times.split(/,? and (?:at )?|, /).map((time) => patternOf(`${before} at ${time}`)));
  const nicknamed = NICKNAMES.get(text.replace(/^@/, ""));
  const phrase = readPhrase(text);
  if (nicknamed || text === "every" || text === "each") return nicknamed;
  const fields = phrase && (monthFieldsOf(phrase.days) ?? weekFieldsOf(phrase.days));
  if (fields) return `${phrase.minute} ${phrase.hour} ${fields}`;
  // The number in "every year on march 1" is a day, though it looks like an hour.
  const untimed = /\bat \d/.test(text) ? undefined : monthFieldsOf(text);
  return untimed && `0 ${USUAL_HOURS.morning} ${untimed}`;
}

/** The day, month and weekday fields of cron, for days such as "every monday and friday". */
function weekFieldsOf(text: string): string | undefined {
  const named = text.replace(/^(every|each)$/, "day").replace(/^((every week|weekly) on|every|each|on) /, "");
  const days = named.split(/,? and |, ?/).map(weekdaysOf);
  if (days.includes(undefined)) return undefined;
  return `* * ${days.includes("*") ? "*" : days.join(",")}`;
}

/** "every other monday" or "every 3 days at 8", which cron cannot say. The pattern has the days that are left out too. */
export function spacedPatternOf(text: string): { pattern: string; everyDays: number } | undefined {
  const [, number, unit, rest] = /^every (other|\d{1,3}) (?:(day|week)s?\b,? ?)?(.*)$/.exec(text) ?? [];
  const times = number === "other" ? 2 : Number(number);
  if (!times || !unit && number !== "other") return undefined;
  const pattern = patternOf(unit === "day" ? `daily ${rest}` : `every ${rest?.replace(/^on /, "")}`);
  const [, weekday] = / \* \* ([\d*])$/.exec(pattern ?? "") ?? [];
  if (!pattern || !weekday || (weekday === "*" ? unit === "week" : unit === "day")) return undefined;
  return { pattern, everyDays: weekday === "*" ? times : times * 7 };
}

/** One pattern for several that differ in their hour. */
function joinHours(patterns: (string | undefined)[]): string | undefined {
  if (patterns.includes(undefined)) return undefined;
  const fields = patterns.map((pattern) => pattern!.split(" "));
  const [minute, , ...days] = fields[0]!;
  if (fields.some(([other]) => other !== minute)) {
    throw new Error("Its times differ in their minutes. Add a job for each");
  }
  return [minute, fields.map(([, hour]) => hour).join(","), ...days].join(" ");
}

/** Spells out a text like "fri 5pm", which means once. "fridays" and "every friday" are of another form. */
export function spellOneDay(text: string): string | undefined {
  const phrase = readPhrase(text);
  const day = weekdayNumber(phrase?.days.replace(/^on /, "") ?? "");
  if (!phrase || day === undefined || DAY_PART.exec(text)?.[2]) return undefined;
  return `${DAY_NAMES[day]} at ${phrase.hour}:${String(phrase.minute).padStart(2, "0")}`;
}

function weekdaysOf(words: string): string | undefined {
  const ends = words.split(/ to | through |-/).map((word) => weekdayNumber(word.replace(/s$/, "")));
  if (ends.length === 2 && !ends.includes(undefined)) return `${ends[0]}-${ends[1] || 7}`;
  return ends.length === 1 ? ends[0]?.toString() ?? DAY_GROUPS.get(words.replace(/s$/, "")) : undefined;
}
