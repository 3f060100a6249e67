/** Plain phrases, in lower case with single spaces. Each reader returns nothing for a text that is not its kind. */

const DAY_NAMES = ["sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"];
const DAY_GROUPS = new Map([["daily", "*"], ["day", "*"], ["weekday", "1-5"], ["weekend", "6,0"]]);
const NICKNAMES = new Map([
  ["hourly", "0 * * * *"],
  ["daily", "0 0 * * *"],
  ["midnight", "0 0 * * *"],
  ["weekly", "0 0 * * 0"],
  ["monthly", "0 0 1 * *"],
  ["yearly", "0 0 1 1 *"],
  ["annually", "0 0 1 1 *"],
]);
const TIME = String.raw`\d{1,2}(?::\d\d)? ?(?:am|pm)?|noon|midnight`;
const DAYS_FIRST = new RegExp(`^(?<days>[a-z, ]+?) (?:at )?(?<time>${TIME})$`);
const TIME_FIRST = new RegExp(`^(?:at )?(?<time>${TIME}) (?<days>[a-z, ]+)$`);

export interface Phrase {
  days: string;
  hour: number;
  minute: number;
}

/** "weekdays at 07:30", "tomorrow 9pm", "at noon on sundays". */
export function readPhrase(text: string): Phrase | undefined {
  const { days, time } = (DAYS_FIRST.exec(text) ?? TIME_FIRST.exec(text))?.groups ?? {};
  if (!days || !time) return undefined;
  const [, hours, minutes = "0", half] =
    /^(\d+)(?::(\d+))? ?(am|pm)?$/.exec(time.replace("noon", "12").replace("midnight", "0")) ?? [];
  const [hour, minute] = [Number(hours), Number(minutes)];
  if (minute > 59 || (half ? hour < 1 || hour > 12 : hour > 23)) return undefined;
  return { days, hour: half ? hour % 12 + (half === "pm" ? 12 : 0) : hour, minute };
}

/** The cron pattern of a phrase that repeats, or of a nickname such as @daily. */
export function patternOf(text: string): string | undefined {
  const phrase = readPhrase(text);
  if (!phrase) return NICKNAMES.get(text.replace(/^@/, ""));
  const days = phrase.days.replace(/^(every|each|on) /, "").split(/,? and |, ?/).map(weekdaysOf);
  if (days.includes(undefined)) return undefined;
  return `${phrase.minute} ${phrase.hour} * * ${days.includes("*") ? "*" : days.join(",")}`;
}

function weekdaysOf(word: string): string | undefined {
  const singular = word.replace(/s$/, "");
  const day = DAY_NAMES.findIndex((name) => singular.length >= 3 && name.startsWith(singular));
  return day >= 0 ? String(day) : DAY_GROUPS.get(singular);
}
