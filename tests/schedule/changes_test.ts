/** Reminders, changes to a job, and both by asking. */
import assert from "node:assert/strict";
import { listRuns, spendingOf } from "../../src/lifecycle/queries.ts";
import { jobsOf } from "../../src/schedule/access.ts";
import { acceptJob } from "../../src/schedule/add/approval.ts";
import { planChange } from "../../src/schedule/add/propose.ts";
import { listJobs, viewJob } from "../../src/schedule/commands.ts";
import { advanceJobs } from "../../src/schedule/job_runs/advance.ts";
import { checkHealth } from "../../src/service/health.ts";
import { replayRun } from "../../src/service/replay.ts";
import { call } from "../support/agentcore.ts";
import { fakeAnthropic } from "../support/fake_models.ts";
import { read, SUM, withJobs } from "../support/jobs.ts";
import { slow } from "../support/needs.ts";
import { byPurpose, lastText, requestsFor } from "../support/service.ts";

const CHAT = { chat: { id: "chat", earlier: [] }, mode: "direct", audit: false };

/** The task is the tool's arguments, and the answer is what the tool said. */
function echoing(request) {
  const last = request.messages.at(-1);
  return last.role === "tool" ? last.text : call("schedule", JSON.parse(/Task: (.*)/.exec(last.text)[1]));
}

async function change(site, input) {
  const { proposal } = await planChange(site.service, "job", { run: {}, ...input });
  return await acceptJob(site.service, proposal.job.id, proposal.id);
}

slow()(
  "a reminder is added, changed and removed by asking, with one card each that --yes does not answer",
  async () => {
    await using claude = fakeAnthropic(byPurpose({ work: echoing }));
    using site = await withJobs({ servers: [claude] });
    const person = site.person();
    const ask = (args, watch = person) => site.start(JSON.stringify(args), CHAT, watch);
    const add = { action: "add", name: "dentist", when: "tomorrow at 9", reminder: "Call the dentist", tz: "UTC" };

    assert.equal((await ask(add, { attended: false })).status, "waiting");
    assert.match((await ask(add, site.person(() => ({ decision: "skip" })))).answer, /declined/);
    assert.match((await ask({ ...add, when: "soonish" })).answer, /Cannot read the schedule/);
    assert.deepEqual([jobsOf(site.service).all(), person.cards], [[], []]);

    const added = await ask(add);
    assert.deepEqual(person.cards.map(({ lines }) => lines), [[
      "Reminder: Call the dentist",
      "When: Once, on Tue 2027-01-05 09:00 (UTC)",
      "Cost: nothing, since it calls no model",
    ]]);
    assert.equal((await replayRun(site.service, await site.entries(added))).divergence, undefined);
    await ask({ action: "change", name: "dentist", when: "every morning at 7" });
    assert.match(
      (await ask({ action: "list" })).answer,
      /dentist \(active\)\nReminder: Call the dentist\nWhen: At 07:00/,
    );

    const before = [claude.requests.length, listRuns(site.service, { limit: 99 }).length];
    site.setClock("2027-01-04T07:00Z");
    await advanceJobs(site.service);
    assert.deepEqual(site.notices(), ["**Reminder:** Call the dentist"]);
    assert.deepEqual([claude.requests.length, listRuns(site.service, { limit: 99 }).length], before);
    assert.equal(viewJob(site.service, "dentist").undelivered, 1);

    await ask({ action: "remove", name: "dentist" });
    assert.deepEqual([listJobs(site.service), person.cards.map(({ action }) => action)], [[], [
      "add",
      "change",
      "remove",
    ]]);
  },
);

slow()("the tool is not offered outside a conversation", async () => {
  await using claude = fakeAnthropic(byPurpose({ work: "Hello." }));
  using site = await withJobs({ servers: [claude] });
  await site.start("hi", { ...CHAT, chat: undefined });
  await site.start("hi", CHAT);
  assert.deepEqual(claude.requests.map((request) => JSON.stringify(request.tools).includes('"schedule"')), [
    false,
    true,
  ]);
});

Deno.test("a reminder for one moment still comes days late, and says when it was due", async () => {
  using site = await withJobs();
  await site.add(undefined, { when: "in half an hour", reminder: "Tea" });
  await site.tickAt("2027-01-07T06:00Z");
  assert.deepEqual(site.notices(), ["**Reminder:** Tea\n\nThis was due on Mon 2027-01-04 06:30."]);
});

Deno.test('"friday at 5pm" is once, but stays weekly in a job that was stored with that meaning', async () => {
  using site = await withJobs();
  const { id, schedule } = await site.add(SUM, { when: "friday at 5pm" });
  assert.equal(schedule, "Once, on Fri 2027-01-08 17:00");
  jobsOf(site.service).update(id, (job) => delete job.atMs);
  assert.equal(viewJob(site.service, id).schedule, "At 17:00, only on Friday");
});

Deno.test("a change waits for approval, keeps the history, and pays for planning only with a new task", async () => {
  const plan = ["a.txt", "b.txt"].map((path) => JSON.stringify({ goal: "Read", nodes: [read("news", path)] }));
  await using claude = fakeAnthropic(byPurpose({ plan, classify: '{"kind": "internet"}' }));
  using site = await withJobs({ servers: [claude], files: { "a.txt": "a", "b.txt": "b" } });
  await site.add("read a");
  await site.fire();

  const stale = await planChange(site.service, "job", { when: "daily at 9", run: {} });
  assert.equal(viewJob(site.service, "job").when, "hourly");
  assert.equal((await change(site, { when: "every 2h" })).next_at, "2027-01-04T09:00:00.000Z");
  await assert.rejects(acceptJob(site.service, "job", stale.proposal.id), /no longer waits/);
  await assert.rejects(change(site, {}), /Say what to change/);
  assert.equal(requestsFor(claude, "plan").length, 1);

  await change(site, { name: "other", run: { task: "read b" } });
  assert.match(lastText(requestsFor(claude, "plan")[1]), /Task: read b/);
  await site.tickAt("2027-01-04T09:00Z");
  assert.deepEqual(site.notices(), ["**job**\n\na", "**other**\n\nb"]);
  assert.equal(listRuns(site.service, { limit: 99 }).length, 2);
  assert.deepEqual(spendingOf(site.service, { by: "job" }).map(({ key, calls }) => [key, calls]), [[
    "other",
    claude.requests.length,
  ]]);
});

slow()("a project's jobs follow it to another path, and doctor names a job whose folder is gone", async () => {
  const files = { "old/sub/n.txt": "old", "old/n.txt": "old", "new/sub/n.txt": "new sub", "new/n.txt": "new" };
  using site = await withJobs({ files });
  const project = { name: "shop", path: site.workspace.join("old"), secrets: [], triggers: [], commands: {} };
  site.service.projects.push(project);
  await site.add([read("n", "n.txt")], { name: "inside", run: { cwd: site.workspace.join("old/sub") } });
  const stored = await site.add([read("n", "n.txt")], { name: "stored", run: { project: "shop" } });
  jobsOf(site.service).update(stored.id, (job) => delete job.place);

  project.path = site.workspace.join("new");
  await site.fire();
  assert.deepEqual(site.notices().sort(), ["**inside**\n\nnew sub", "**stored**\n\nnew"]);
  Deno.removeSync(site.workspace.join("new/sub"), { recursive: true });
  const findings = (await checkHealth(site.service)).filter(({ name }) => name.startsWith("job "));
  assert.deepEqual(findings.map(({ name, status }) => [name, status]), [["job inside", "problem"]]);
});

Deno.test("a job for every other week keeps its weeks in another time zone", async () => {
  using site = await withJobs();
  // It is 06:00 in London and 07:00 in Berlin, so today's slot has passed only there.
  await site.add(SUM, { when: "every other monday at 6:30", zone: "Europe/London" });
  site.setClock("2027-01-05T00:00Z");
  await change(site, { zone: "Europe/Berlin" });
  assert.equal(jobsOf(site.service).all()[0].nextMs, Date.parse("2027-01-18T05:30Z"));
});
