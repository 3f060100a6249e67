import assert from "node:assert/strict";
import * as fc from "fast-check";
import { InputError } from "../../src/base/errors.ts";
import { nextSlots } from "../../src/schedule/when/slots.ts";
import { readStoredWhen, readWhen, readZone } from "../../src/schedule/when/when.ts";
import { describeWhen } from "../../src/schedule/when/describe_when.ts";

/** A Friday, at 13:00 in Berlin. */
const NOW = Date.parse("2027-01-01T12:00Z");
const read = (text) => readWhen(text, "Europe/Berlin", NOW);

Deno.test("each way to say when gives its words and its first slot", () => {
  const cases = [
    ["weekdays at 07:30", "At 07:30, Monday through Friday", "2027-01-04T06:30"],
    ["  Every Weekday  7:30AM ", "At 07:30, Monday through Friday", "2027-01-04T06:30"],
    ["30 7 * * mon-fri", "At 07:30, Monday through Friday", "2027-01-04T06:30"],
    ["daily at 9", "At 09:00, every day", "2027-01-02T08:00"],
    ["every day at 9 pm", "At 21:00, every day", "2027-01-01T20:00"],
    ["daily at 12am", "At 00:00, every day", "2027-01-01T23:00"],
    ["at noon on tuesdays and thurs", "At 12:00, only on Tuesday and Thursday", "2027-01-05T11:00"],
    ["weekends at 10", "At 10:00, only on Sunday and Saturday", "2027-01-02T09:00"],
    ["@monthly", "At 00:00, on day 1 of the month", "2027-01-31T23:00"],
    ["0 18 L * *", "At 18:00, on the last day of the month", "2027-01-31T17:00"],
    ["*/15 * * * *", "Every 15 minutes", "2027-01-01T12:15"],
    ["every 15m", "Every 15 minutes", "2027-01-01T12:15"],
    ["every 1h30m", "Every 90 minutes", "2027-01-01T13:30"],
    ["every hour", "Every hour", "2027-01-01T13:00"],
    ["in 2 hours", "Once, on Fri 2027-01-01 15:00", "2027-01-01T14:00"],
    ["tomorrow at 9", "Once, on Sat 2027-01-02 09:00", "2027-01-02T08:00"],
    ["every morning at 7", "At 07:00, every day", "2027-01-02T06:00"],
    ["every evening at 7", "At 19:00, every day", "2027-01-01T18:00"],
    ["every day at 7 in the evening", "At 19:00, every day", "2027-01-01T18:00"],
    ["every night at 2", "At 02:00, every day", "2027-01-02T01:00"],
    ["every morning", "At 09:00, every day", "2027-01-02T08:00"],
    ["mornings at 6.45", "At 06:45, every day", "2027-01-02T05:45"],
    ["every weekday morning at 7", "At 07:00, Monday through Friday", "2027-01-04T06:00"],
    ["monday to friday at 9", "At 09:00, Monday through Friday", "2027-01-04T08:00"],
    ["every friday at 5pm", "At 17:00, only on Friday", "2027-01-01T16:00"],
    ["fridays at 5 p.m.", "At 17:00, only on Friday", "2027-01-01T16:00"],
    ["on the 15th of every month at 9", "At 09:00, on day 15 of the month", "2027-01-15T08:00"],
    ["every month on the 1st", "At 09:00, on day 1 of the month", "2027-02-01T08:00"],
    ["last day of the month", "At 09:00, on the last day of the month", "2027-01-31T08:00"],
    ["the last day of month at 6pm", "At 18:00, on the last day of the month", "2027-01-31T17:00"],
    ["at the end of every month", "At 09:00, on the last day of the month", "2027-01-31T08:00"],
    ["last day of this month", "Once, on Sun 2027-01-31 09:00", "2027-01-31T08:00"],
    ["end of this month", "Once, on Sun 2027-01-31 09:00", "2027-01-31T08:00"],
    ["1st and 15th of the month", "At 09:00, on day 1 and 15 of the month", "2027-01-15T08:00"],
    ["first monday of the month", "At 09:00, on the first Monday of the month", "2027-01-04T08:00"],
    ["last friday of every month at 5pm", "At 17:00, on the last Friday of the month", "2027-01-29T16:00"],
    ["every month", "At 09:00, on day 1 of the month", "2027-02-01T08:00"],
    ["at 8 monthly", "At 08:00, on day 1 of the month", "2027-02-01T07:00"],
    ["every 2 months", "At 09:00, on day 1 of the month, every 2 months", "2027-03-01T08:00"],
    ["quarterly on the 15th", "At 09:00, on day 15 of the month, every 3 months", "2027-01-15T08:00"],
    ["every year on March 2", "At 09:00, on day 2 of the month, only in March", "2027-03-02T08:00"],
    ["every 25 March at 8", "At 08:00, on day 25 of the month, only in March", "2027-03-25T07:00"],
    ["once a week on monday", "At 09:00, only on Monday", "2027-01-04T08:00"],
    ["twice a day", "At 09:00 and 21:00, every day", "2027-01-01T20:00"],
    ["twice a day at 8am and 6pm", "At 08:00 and 18:00, every day", "2027-01-01T17:00"],
    ["every other monday", "At 09:00, only on Monday, every 2 weeks", "2027-01-04T08:00"],
    ["every 3 days at 8", "At 08:00, every 3 days", "2027-01-02T07:00"],
    ["evenings", "At 19:00, every day", "2027-01-01T18:00"],
    ["on the hour", "Every hour", "2027-01-01T13:00"],
    ["2 days", "Once, on Sun 2027-01-03 13:00", "2027-01-03T12:00"],
    ["every half hour", "Every 30 minutes", "2027-01-01T12:30"],
    ["friday at 5pm", "Once, on Fri 2027-01-01 17:00", "2027-01-01T16:00"],
    ["on friday at 9", "Once, on Fri 2027-01-08 09:00", "2027-01-08T08:00"],
    ["tues 9", "Once, on Tue 2027-01-05 09:00", "2027-01-05T08:00"],
    ["next monday at 9", "Once, on Mon 2027-01-04 09:00", "2027-01-04T08:00"],
    ["on 5 January at 9", "Once, on Tue 2027-01-05 09:00", "2027-01-05T08:00"],
    ["5 July at 9", "Once, on Mon 2027-07-05 09:00", "2027-07-05T07:00"],
    ["in half an hour", "Once, on Fri 2027-01-01 13:30", "2027-01-01T12:30"],
    ["in 3 days at 9", "Once, on Mon 2027-01-04 09:00", "2027-01-04T08:00"],
    ["tomorrow evening", "Once, on Sat 2027-01-02 19:00", "2027-01-02T18:00"],
    ["tonight at 8", "Once, on Fri 2027-01-01 20:00", "2027-01-01T19:00"],
    ["tonight at 12", "Once, on Sat 2027-01-02 00:00", "2027-01-01T23:00"],
    ["tomorrow night at 1", "Once, on Sun 2027-01-03 01:00", "2027-01-03T00:00"],
    ["tomorrow at half past seven", "Once, on Sat 2027-01-02 07:30", "2027-01-02T06:30"],
    ["on 5 January at 7 in the evening", "Once, on Tue 2027-01-05 19:00", "2027-01-05T18:00"],
    ["in an hour and a half", "Once, on Fri 2027-01-01 14:30", "2027-01-01T13:30"],
    ["in a quarter of an hour", "Once, on Fri 2027-01-01 13:15", "2027-01-01T12:15"],
    ["every two hours", "Every 2 hours", "2027-01-01T14:00"],
    ["Everyday at seven.", "At 07:00, every day", "2027-01-02T06:00"],
    ["every day at 8am and 8pm", "At 08:00 and 20:00, every day", "2027-01-01T19:00"],
    ["at 9", "Once, on Sat 2027-01-02 09:00", "2027-01-02T08:00"],
    ["tomorrow at 9am EST", "Once, on Sat 2027-01-02 15:00", "2027-01-02T14:00"],
    ["2027-07-01 at 9:00", "Once, on Thu 2027-07-01 09:00", "2027-07-01T07:00"],
    ["2027-07-01T09:00:00.000Z", "Once, on Thu 2027-07-01 11:00", "2027-07-01T09:00"],
    ["2027-07-01T09:00-04:00", "Once, on Thu 2027-07-01 15:00", "2027-07-01T13:00"],
    ["2027-03-28 02:30", "Once, on Sun 2027-03-28 03:30", "2027-03-28T01:30"],
  ];
  for (const [text, words, first] of cases) {
    assert.deepEqual([describeWhen(read(text)), ...nextSlots(read(text), NOW, 1)], [words, Date.parse(`${first}Z`)]);
  }
});

Deno.test("every other week keeps its weeks and its time of day, however late its words are read again", () => {
  const when = readStoredWhen("every other monday at 8", "Europe/Berlin", NOW);
  const aroundTheChangeOfClocks = nextSlots(when, Date.parse("2027-03-02T00:00Z"), 3);
  assert.deepEqual(
    aroundTheChangeOfClocks,
    ["2027-03-15T07:00Z", "2027-03-29T06:00Z", "2027-04-12T06:00Z"].map(Date.parse),
  );
});

Deno.test("what cannot be read is refused with the reason, and never guessed at", () => {
  const cases = [
    ["", /Say it like/],
    ["daily at 25", /Say it like/],
    ["daily at 13pm", /Say it like/],
    ["fridays or so at 9", /Say it like/],
    ["every 5 months", /Name the months in cron/],
    ["every month at 25", /Say it like/],
    ["last day of every quarter", /Say it like/],
    ["at the end of the month", /"end of this month" or "end of every month"/],
    ["last friday", /"last friday of the month"/],
    ["twice a day at 8", /Name the times or days/],
    ["twice a day at 9 and 5", /9am and 5pm/],
    ["daily at 8, 12 and 6", /9am and 5pm/],
    ["every month on 1, 15", /a day or an hour/],
    ["every 2nd monday", /every other/],
    ["every 24 months", /within a year/],
    ["the 15th", /Say which month/],
    ["every 30 minutes on weekdays", /use cron/],
    ["every -5m", /Say it like/],
    ["every 99999999999d", /Say it like/],
    ["in an hour and a bit", /Say it like/],
    ["every other weekday at 9", /Say it like/],
    ["5/1 at 9", /Write the month's name/],
    ["daily at 8 and 17:30", /a job for each/],
    ["every 0m", /a second or more/],
    ["61 * * * *", /minute: 61/],
    ["0 9 * *", /five fields/],
    ["* * * * * *", /every 30s/],
    ["2027-02-30 09:00", /no such date/],
  ];
  for (const [text, message] of cases) assert.throws(() => read(text), { name: "InputError", message }, text);
});

Deno.test("any text gives slots in order or an InputError", () => {
  const field = fc.constantFrom(
    ..."* * * * 0 1 2 7 31 60 */2 */0 1-5 5-1 1,15 L 5L 15W 1#2 ? mon feb - , +1".split(" "),
  );
  const word = fc.constantFrom(
    ..."every in at on daily mon and 9 9:30 pm 15m 0 today 2027-03-01 constructor other days month last of the".split(
      " ",
    ),
  );
  const texts = [fc.array(field, { minLength: 5, maxLength: 5 }), fc.array(word, { maxLength: 4 })];
  fc.assert(
    fc.property(fc.oneof(fc.string(), ...texts.map((words) => words.map((all) => all.join(" ")))), (text) => {
      let when;
      try {
        when = read(text);
      } catch (error) {
        return error instanceof InputError;
      }
      return describeWhen(when) !== "" && nextSlots(when, NOW, 3).every((slot, i, all) => slot > (all[i - 1] ?? NOW));
    }),
    { seed: 6, numRuns: 1000 },
  );
});

Deno.test("a zone is stored in its own spelling, and a wrong one gets a hint", () => {
  assert.equal(readZone("europe/berlin"), "Europe/Berlin");
  assert.throws(() => readZone("new york"), /Did you mean "America\/New_York"/);
  assert.throws(() => readZone(""), /such as Europe\/Berlin/);
});
