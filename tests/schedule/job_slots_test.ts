/** Every slot is accounted for once. */
import * as fc from "fast-check";
import assert from "node:assert/strict";
import { HOUR_MS, MINUTE_MS } from "../../src/base/time.ts";
import { listRuns } from "../../src/lifecycle/queries.ts";
import { listJobs, pauseJob, resumeJob, runJobNow, viewJob } from "../../src/schedule/commands.ts";
import { advanceJobs } from "../../src/schedule/job_runs/advance.ts";
import { tick } from "../../src/schedule/tick.ts";
import { openService } from "../../src/service/service.ts";
import { fakeAnthropic } from "../support/fake_models.ts";
import { SUM, withJobs } from "../support/jobs.ts";
import { slow } from "../support/needs.ts";
import { at, clockChanges, slotsAtTimes, slotsInRhythm, YEAR, ZONES } from "./oracle.ts";

const fates = (rows) => rows.map(({ outcome, slots, status }) => [outcome, slots, status].filter(Boolean).join(" "));

for (const zone of ZONES) {
  Deno.test(`a year in ${zone}, with sleeps, restarts, a pause and both changes of the clocks, accounts for each slot once`, async () => {
    using site = await withJobs({ now: YEAR.fromMs });
    const expected = {
      "30 2 * * *": slotsAtTimes(zone, at(2, 30)),
      "30 1 * * *": slotsAtTimes(zone, at(1, 30)),
      "0 * * * *": slotsInRhythm(zone, (date) => date.getUTCMinutes() === 0),
    };
    const jobs = [];
    for (const when of Object.keys(expected)) {
      jobs.push(await site.add(SUM, { when, zone, name: undefined, catchUp: "20m" }));
    }

    const aroundChanges = clockChanges(zone).flatMap((ms) => [-61, -30, 0, 1, 30, 60].map((m) => ms + m * MINUTE_MS));
    const atRandom = await fc.sample(fc.noBias(fc.integer({ min: YEAR.fromMs, max: YEAR.untilMs })), {
      seed: 6,
      numRuns: 20,
    });
    for (const [index, wake] of [...aroundChanges, ...atRandom, YEAR.untilMs].sort((a, b) => a - b).entries()) {
      using restarted = await openService(site.environment, site.clock);
      if (index === 1) pauseJob(restarted, jobs[2].id);
      await site.tickAt(wake, restarted);
      if (index === 2) resumeJob(restarted, jobs[2].id);
    }

    for (const { id, when } of jobs) {
      const left = [...expected[when]];
      for (const { first_slot, slot, slots } of site.history(id)) {
        const covered = left.splice(0, slots);
        assert.deepEqual([Date.parse(first_slot), Date.parse(slot)], [covered[0], covered[slots - 1]], when);
      }
      assert.deepEqual(left, [], when);
    }
    assert.deepEqual(new Set(site.history().map(({ outcome }) => outcome)), new Set(["run", "missed", "skipped"]));
    const jobRuns = site.history().filter(({ outcome }) => outcome === "run");
    const answers = listRuns(site.service, { limit: 1000 }).filter(({ answer }) => answer === "42");
    assert.deepEqual(jobRuns.map(({ run }) => run).sort(), answers.map(({ id }) => id).sort());
  });
}

Deno.test("a morning's job is caught up once that morning, and never at night", async () => {
  using site = await withJobs();
  await site.add(SUM, { when: "weekdays at 07:30" });
  assert.deepEqual(await site.tickAt("2027-01-04T07:29Z"), []);
  assert.deepEqual(fates(await site.tickAt("2027-01-06T08:10Z")), ["missed 2", "run 1 done"]);
  assert.deepEqual(await site.tickAt("2027-01-06T08:11Z"), []);
  assert.deepEqual(site.notices(), ["**job**\n\n42"]);

  assert.deepEqual(fates(await site.tickAt("2027-01-07T23:00Z")), ["missed 1"]);
  assert.match(site.notices()[1], /missed its slot on Thu 2027-01-07 07:30/);
});

Deno.test("a year asleep with a job every minute makes two entries", async () => {
  using site = await withJobs();
  await site.add(SUM, { when: "* * * * *", zone: "Europe/Berlin" });
  await site.tickAt("2028-01-04T06:00:10Z");
  assert.deepEqual(fates(site.history()), [`missed ${365 * 1440 - 1}`, "run 1 done"]);
});

Deno.test("a clock that is set back fires nothing twice", async () => {
  using site = await withJobs();
  await site.add(SUM);
  for (const time of ["07:00", "06:30", "07:00", "08:00"]) await site.tickAt(`2027-01-04T${time}Z`);
  assert.deepEqual(site.history().map(({ slot }) => slot.slice(11, 16)), ["07:00", "08:00"]);
});

Deno.test("a one-off fires once and is then finished", async () => {
  using site = await withJobs();
  await site.add(SUM, { when: "today at 7" });
  await site.fire();
  await site.fire();
  assert.deepEqual([fates(site.history()), viewJob(site.service, "job").status], [["run 1 done"], "finished"]);
});

Deno.test("a slow job run never overlaps the next", async () => {
  const [asked, answer] = [Promise.withResolvers(), Promise.withResolvers()];
  await using claude = fakeAnthropic(() => (asked.resolve(), answer.promise));
  using site = await withJobs({ servers: [claude] });
  await site.add([{ id: "think", prompt: "Think.", tools: [] }], { run: { audit: false } });
  const slow = site.fire();
  await asked.promise;
  await site.fire();
  await site.fire();
  await assert.rejects(runJobNow(site.service, "job"), /cannot run now: the job run before it has not finished/);
  answer.resolve("Thought.");
  await slow;
  await site.fire();
  assert.deepEqual(fates(site.history()), ["run 1 done", "skipped 2", "run 1 done"]);
  assert.equal(claude.requests.length, 2);
});

Deno.test("an interrupted job run is taken up by the next tick", async () => {
  const stop = new AbortController();
  await using claude = fakeAnthropic(() => stop.signal.aborted ? "Thought." : (stop.abort(), { ending: "stall" }));
  using site = await withJobs({ servers: [claude] });
  await site.add([{ id: "think", prompt: "Think.", tools: [] }], { run: { audit: false } });
  site.setClock("2027-01-04T07:00Z");
  const { rows: [interrupted] } = await tick(site.service, stop.signal);
  assert.deepEqual([interrupted.status, site.notices()], ["interrupted", []]);
  const [done] = await site.tickAt("2027-01-04T07:01Z");
  assert.deepEqual([done.run, done.status, site.notices()], [interrupted.run, "done", ["**job**\n\nThought."]]);
});

slow()("a process that dies at any of its writes leaves one job run and one notice", async () => {
  using site = await withJobs();
  await site.add(SUM);
  let deaths = 0;
  for (let died = true; died; deaths++) {
    site.setClock(site.clock.now() + HOUR_MS);
    died = false;
    {
      using dying = await openService(site.environment, site.clock);
      const { database } = dying.store;
      const run = database.run.bind(database);
      let writes = 0;
      database.run = (sql, ...values) => {
        if (sql !== "ROLLBACK" && (died ||= writes++ === deaths)) throw new Error("Dead");
        return run(sql, ...values);
      };
      await tick(dying).catch((error) => assert.equal(error.message, "Dead"));
    }
    await site.tickAt(site.clock.now());
    assert.deepEqual(fates(site.history()), Array(deaths + 1).fill("run 1 done"), `died at write ${deaths}`);
    assert.equal(site.notices().length, deaths + 1);
    assert.equal(listRuns(site.service, { limit: 1000 }).length, deaths + 1);
  }
  assert.ok(deaths > 15);
});

Deno.test("looking at jobs writes nothing, and neither does a scheduler with nothing to do", async () => {
  using site = await withJobs();
  await site.add(SUM);
  await site.fire();
  const before = site.service.store.revision();
  assert.deepEqual(await advanceJobs(site.service), { entries: [], problems: [] });
  site.setClock("2027-02-01T00:00Z");
  assert.equal(listJobs(site.service)[0].next_at, "2027-01-04T08:00:00.000Z");
  assert.equal(site.history().length, 1);
  assert.equal(site.service.store.revision(), before);
});
