/** Reads the days of a schedule that repeats by months or years, such as "the first monday of the month". */
import { monthNumber, weekdayNumber } from "./names.ts";

const ORDINALS = ["first", "second", "third", "fourth", "fifth"];
const PERIOD = String.raw`(?:every|each) (?:(?:other |\d+ )?months?|quarter|year)|monthly|quarterly|yearly|annually`;
const PERIOD_FIRST = new RegExp(`^(?<period>${PERIOD})(?:,? (?:on|at) (?<days>.+))?$`);
const PERIOD_LAST = new RegExp(
  `^(?:on |at |every |each )?(?<days>.+?),? (?:of |in )?(?<period>${PERIOD}|(?:the |(?<=of ))month)$`,
);

/** The day, month and weekday fields of cron, or undefined for a text of another form. */
export function monthFieldsOf(text: string): string | undefined {
  const { period, days } = (PERIOD_FIRST.exec(text) ?? PERIOD_LAST.exec(text))?.groups ?? {};
  if (!period) return /^(every|each) /.test(text) ? dateFieldsOf(text.replace(/^\w+ /, "")) : undefined;
  if (/year|annually/.test(period)) return days ? dateFieldsOf(days) : "1 1 *";

  const step = period.includes("quarter") ? 3 : Number(/\d+/.exec(period.replace("other", "2"))?.[0] ?? 1);
  // "The last day of every quarter" is not in the quarter's first month, which is the one that cron would take.
  if (step > 1 && !PERIOD_FIRST.test(text) || step === 3 && /last|end/.test(days ?? "")) return undefined;
  if (step > 12) throw new Error("A schedule by months must repeat within a year");
  if (12 % step !== 0) throw new Error('A year cannot be divided like that. Name the months in cron: "0 9 1 1,6,11 *"');
  const months = step === 1 ? "*" : `*/${step}`;

  const named = (days ?? "1st").replace(/\bthe /g, "");
  const [, nth = "", name = ""] = /^(\w+) (\w+)$/.exec(named) ?? [];
  const [week, weekday] = [dayOfMonth(nth), weekdayNumber(name)];
  if (weekday !== undefined && week === "L") return `* ${months} ${weekday}L`;
  if (weekday !== undefined) return Number(week) <= 5 ? `* ${months} ${weekday}#${week}` : undefined;
  const numbers = named.replace(/ days?\b/g, "").split(/,? and |, /).map(dayOfMonth);
  return numbers.includes(undefined) ? undefined : `${numbers.join(",")} ${months} *`;
}

/** "1 march", "the 1st of march" or "march 1st". */
function dateFieldsOf(text: string): string | undefined {
  const words = text.replace(/\b(the|of) /g, "").split(" ");
  const month = words.map(monthNumber).find(Boolean);
  const day = words.map(dayOfMonth).find(Boolean);
  return words.length === 2 && month && day ? `${day} ${month} *` : undefined;
}

/** As cron writes it. */
function dayOfMonth(word: string): string | undefined {
  if (word === "last" || word === "end") return "L";
  if (word === "start" || word === "beginning") return "1";
  return ORDINALS.includes(word) ? String(ORDINALS.indexOf(word) + 1) : /^(\d\d?)(st|nd|rd|th)?$/.exec(word)?.[1];
}
