/** The names of weekdays and months, in lower case. Each may be cut short, to three letters at the least. */

export const DAY_NAMES = ["sunday", "monday", "tuesday", "wednesday", "thursday", "friday", "saturday"];
const MONTH_NAMES = "january february march april may june july august september october november december".split(" ");

/** Sunday is 0. */
export function weekdayNumber(word: string): number | undefined {
  return indexIn(DAY_NAMES, word);
}

/** January is 1. */
export function monthNumber(word: string): number | undefined {
  const index = indexIn(MONTH_NAMES, word);
  return index === undefined ? undefined : index + 1;
}

function indexIn(names: string[], word: string): number | undefined {
  const index = names.findIndex((name) => word.length >= 3 && name.startsWith(word));
  return index < 0 ? undefined : index;
}
