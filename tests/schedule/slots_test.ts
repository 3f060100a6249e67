import * as fc from "fast-check";
import assert from "node:assert/strict";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../src/base/time.ts";
import { catchUp, mostSlotsInAMonth, nextSlots, slotsBetween } from "../../src/schedule/when/slots.ts";
import { readWhen } from "../../src/schedule/when/when.ts";
import { at, clockChanges, slotsAtTimes, slotsInRhythm, YEAR, ZONES } from "./oracle.ts";

const { fromMs, untilMs } = YEAR;

const SCHEDULES = {
  "30 2 * * *": (zone) => slotsAtTimes(zone, at(2, 30)),
  "30 1 * * *": (zone) => slotsAtTimes(zone, at(1, 30)),
  "0 0 * * *": (zone) => slotsAtTimes(zone, at(0, 0)),
  "0,30 0-3,23 * * *": (zone) => slotsAtTimes(zone, (date) => (date.getUTCHours() + 1) % 24 <= 4),
  "weekdays at 07:30": (zone) => slotsAtTimes(zone, (date) => at(7, 30)(date) && date.getUTCDay() % 6 !== 0),
  "0 9 1,31 * 5": (zone) =>
    slotsAtTimes(zone, (date) => at(9, 0)(date) && (date.getUTCDate() % 30 === 1 || date.getUTCDay() === 5)),
  "0 * * * *": (zone) => slotsInRhythm(zone, (date) => date.getUTCMinutes() === 0),
  "*/30 * * * *": (zone) => slotsInRhythm(zone, () => true),
};

// The last two change their clocks at midnight, and in the hour before it.
for (const zone of [...ZONES, "America/Santiago", "America/Nuuk"]) {
  Deno.test(`a year's slots in ${zone} are those that its wall clock gives`, () => {
    assert.equal(clockChanges(zone).length, 2);
    for (const [text, oracle] of Object.entries(SCHEDULES)) {
      const [when, expected] = [readWhen(text, zone, fromMs), oracle(zone)];
      assert.deepEqual(nextSlots(when, fromMs, expected.length), expected, text);
      const whole = { firstMs: expected[0], lastMs: expected.at(-1), count: expected.length };
      assert.deepEqual(slotsBetween(when, fromMs + 1, untilMs), whole, text);
    }
  });
}

Deno.test("however a machine sleeps and wakes, what is fired and what is missed add up to every slot", () => {
  const nearAChange = fc.tuple(fc.constantFrom(...ZONES.flatMap(clockChanges)), fc.integer({ min: -180, max: 180 }))
    .map(([ms, minutes]) => ms + minutes * MINUTE_MS);
  const wakes = fc.array(fc.oneof(nearAChange, fc.integer({ min: fromMs, max: untilMs })), {
    minLength: 20,
    maxLength: 60,
  });
  const cases = [fc.constantFrom(...ZONES), fc.constantFrom(...Object.keys(SCHEDULES)), wakes];
  fc.assert(
    fc.property(...cases, (zone, text, wakes) => {
      const [when, expected] = [readWhen(text, zone, fromMs), SCHEDULES[text](zone)];
      let [nextMs, accounted] = [expected[0], 0];
      for (const nowMs of [...wakes.toSorted((a, b) => a - b), untilMs]) {
        const { missed, runMs, nextMs: following } = catchUp(when, nextMs, nowMs, HOUR_MS);
        if (missed) {
          assert.equal(missed.firstMs, expected[accounted]);
          assert.equal(missed.lastMs, expected[(accounted += missed.count) - 1]);
        }
        if (runMs) assert.equal(runMs, expected[accounted++]);
        if (runMs) assert.ok(nowMs - runMs <= HOUR_MS);
        else if (missed) assert.ok(nowMs - missed.lastMs > HOUR_MS);
        nextMs = following;
      }
      assert.equal(accounted, expected.length);
    }),
    { seed: 6, numRuns: 25 },
  );
});

Deno.test("an interval counts real time from its start, through a change of the clocks", () => {
  const start = Date.parse("2027-03-27T11:00Z");
  const when = readWhen("every 1d", "Europe/Berlin", start + 400);
  assert.deepEqual(nextSlots(when, start + 400, 2), [start + DAY_MS, start + 2 * DAY_MS]);
  assert.deepEqual(nextSlots(when, start - 5 * DAY_MS, 1), [start + DAY_MS]);
  assert.equal(slotsBetween(readWhen("every 1s", "UTC", fromMs), fromMs, untilMs).count, 365 * 86_400);
});

Deno.test("with no catch-up, a tick that is a minute late still fires, and one that is two minutes late does not", () => {
  const when = readWhen("daily at 9", "UTC", fromMs);
  const slot = fromMs + 9 * HOUR_MS;
  assert.equal(catchUp(when, slot, slot + MINUTE_MS, 0).runMs, slot);
  assert.deepEqual(catchUp(when, slot, slot + 2 * MINUTE_MS, 0), {
    missed: { firstMs: slot, lastMs: slot, count: 1 },
    nextMs: slot + DAY_MS,
  });
});

Deno.test("the busiest month is found even where it is not the next", () => {
  const most = (text) => mostSlotsInAMonth(readWhen(text, "UTC", fromMs), fromMs);
  assert.deepEqual(["weekdays at 7", "0 0 29 2 *", "hourly", "2030-05-01", "0 0 30 2 *"].map(most), [23, 1, 744, 1, 0]);
});
