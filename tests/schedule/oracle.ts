/** Slots worked out the slow way, by reading a wall clock every half hour. It shares nothing with the product. */
const STEP_MS = 1_800_000;
export const YEAR = { fromMs: Date.parse("2027-01-01T00:00Z"), untilMs: Date.parse("2028-01-01T00:00Z") };

/** Lord Howe lies in the south, and moves its clocks by half an hour. */
export const ZONES = ["America/New_York", "Europe/Berlin", "Australia/Lord_Howe"];

const readings = new Map();

/** Each half hour of the year, with the wall time as if it were UTC. */
function wallClock(timeZone) {
  if (!readings.has(timeZone)) {
    const format = new Intl.DateTimeFormat("sv-SE", { timeZone, dateStyle: "short", timeStyle: "short" });
    const year = [];
    for (let ms = YEAR.fromMs; ms <= YEAR.untilMs; ms += STEP_MS) {
      year.push({ ms, wall: Date.parse(`${format.format(ms).replace(" ", "T")}Z`) });
    }
    readings.set(timeZone, year);
  }
  return readings.get(timeZone);
}

export function clockChanges(zone) {
  return wallClock(zone).filter(({ wall }, i, all) => i > 0 && wall - all[i - 1].wall !== STEP_MS).map(({ ms }) => ms);
}

/** A time that comes twice counts once, and one that is jumped over counts when the old clock would have shown it. */
export function slotsAtTimes(zone, matches) {
  const slots = new Set();
  let shown = wallClock(zone)[0].wall;
  for (const { ms, wall } of wallClock(zone)) {
    for (let time = shown + STEP_MS; time <= wall; time += STEP_MS) {
      if (matches(new Date(time))) slots.add(time === wall ? ms : ms + time - shown - STEP_MS);
    }
    shown = Math.max(shown, wall);
  }
  return [...slots].sort((a, b) => a - b);
}

/** Every reading that matches counts. */
export function slotsInRhythm(zone, matches) {
  return wallClock(zone).slice(1).filter(({ wall }) => matches(new Date(wall))).map(({ ms }) => ms);
}

export const at = (hour, minute) => (date) => date.getUTCHours() === hour && date.getUTCMinutes() === minute;
