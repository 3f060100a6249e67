/** Rewrites the many ways to say a time into the few that the readers know. */

const NUMBERS = ["one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"];
const NUMBER = new RegExp(String.raw`(?<![\w-])(${NUMBERS.join("|")})(?![\w-])`, "g");

/** The result is in lower case, with single spaces. Stored jobs are read through it, so a rule must keep the meaning. */
export function usualSpelling(text: string): string {
  return text.trim().replace(/\s+/g, " ").toLowerCase()
    .replace(/\b([ap])\.m\.?/g, "$1m")
    .replace(/[.!]$/, "")
    .replace(NUMBER, (word) => String(NUMBERS.indexOf(word) + 1))
    .replace(/\beveryday\b/, "every day")
    .replace(/^once (?:an?|per|every) /, "every ")
    .replace(/^twice (?:a day|per day|daily)$/, "daily at 9 and 21")
    .replace(/^twice (?:a day|per day|daily),? (?=at .+ and )/, "daily ")
    .replace(/^fortnightly\b|^every fortnight\b/, "every 2 weeks")
    .replace(/^nightly\b/, "every night")
    .replace(/\bhalf past (\d\d?)\b/, "$1:30")
    .replace(/\b(?:a )?quarter past (\d\d?)\b/, "$1:15")
    .replace(/\b(?:a )?quarter of an hour\b/, "15 minutes")
    .replace(/\b(?:an )?hour and a half\b/, "90 minutes")
    .replace(/\b(\d+) and a half hours\b/, "$1.5 hours");
}

/** The small hours of a night belong to the next day: "tonight at 12" is the coming midnight. */
export function withSmallHours(text: string): string {
  const [, night, time] = /^(tonight|tomorrow night) at ((?:12|[1-5])(?:[:.]\d\d)?)(?: ?am)?$/.exec(text) ??
    /^(tonight|tomorrow night) at (midnight)$/.exec(text) ?? [];
  if (!time) return text;
  return `${night === "tonight" ? "" : "the day after tomorrow "}at ${time.replace("midnight", "12")}am`;
}
