/**
 * Reads schedules that repeat and are written in words, which chrono-node does not do. The text must be in lower case,
 * with single spaces. Each function returns undefined for a text of another form.
 */

const DAY_NAMES = ["sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"];
const DAY_GROUPS = new Map([["daily", "*"], ["day", "*"], ["weekday", "1-5"], ["workday", "1-5"], ["weekend", "6,0"]]);
const NICKNAMES = new Map([
  ["hourly", "0 * * * *"],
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
const DAY_OF_MONTH = String.raw`(?:the )?(\d{1,2}(?:st|nd|rd|th)|first|last)(?: day)?`;
const MONTHLY = new RegExp(
  `^(?:(?:(?:every|each) month|monthly) on ${DAY_OF_MONTH}|(?:on )?${DAY_OF_MONTH} of (?:every|each) month)$`,
);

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
  const rest = text.replace(DAY_PART, "").replace(/ +/g, " ").trim().replace(/^(?=at |\d|$)/, plural ? "every " : "");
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
  if (nicknamed || !phrase || text === "every" || text === "each") return nicknamed;
  const time = `${phrase.minute} ${phrase.hour}`;
  const dayOfMonth = MONTHLY.exec(phrase.days)?.slice(1).find(Boolean);
  if (dayOfMonth) {
    return `${time} ${dayOfMonth === "last" ? "L" : dayOfMonth === "first" ? 1 : parseInt(dayOfMonth)} * *`;
  }

  const named = phrase.days.replace(/^(every|each)$/, "day").replace(/^((every week|weekly) on|every|each|on) /, "");
  const days = named.split(/,? and |, ?/).map(weekdaysOf);
  if (days.includes(undefined)) return undefined;
  return `${time} * * ${days.includes("*") ? "*" : days.join(",")}`;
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
  const day = dayNumber(phrase?.days.replace(/^on /, "") ?? "");
  if (!phrase || day === undefined || DAY_PART.exec(text)?.[2]) return undefined;
  return `${DAY_NAMES[day]} at ${phrase.hour}:${String(phrase.minute).padStart(2, "0")}`;
}

function weekdaysOf(words: string): string | undefined {
  const ends = words.split(/ to | through |-/).map((word) => dayNumber(word.replace(/s$/, "")));
  if (ends.length === 2 && !ends.includes(undefined)) return `${ends[0]}-${ends[1] || 7}`;
  return ends.length === 1 ? ends[0]?.toString() ?? DAY_GROUPS.get(words.replace(/s$/, "")) : undefined;
}

function dayNumber(word: string): number | undefined {
  const day = DAY_NAMES.findIndex((name) => word.length >= 3 && name.startsWith(word));
  return day < 0 ? undefined : day;
}
