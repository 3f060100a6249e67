import assert from "node:assert/strict";
import { listRuns } from "../../src/lifecycle/queries.ts";
import { acceptJob, declineJob, proposalFor } from "../../src/schedule/add/approval.ts";
import {
  jobHistory,
  listJobs,
  pauseJob,
  removeJob,
  resumeJob,
  runJobNow,
  viewJob,
} from "../../src/schedule/commands.ts";
import { advanceJobs } from "../../src/schedule/job_runs/advance.ts";
import { scratchWorkspace } from "../../src/users/roles.ts";
import { actingAs, addUser, removeUser } from "../../src/users/users.ts";
import { write } from "../support/agentcore.ts";
import { fakeAnthropic } from "../support/fake_models.ts";
import { SUM, withJobs } from "../support/jobs.ts";

const THINK = [{ id: "think", prompt: "Think.", tools: [] }];

function join({ service }, id, role) {
  addUser(service, { id, role, platforms: {} });
  return actingAs(service, service.userOf(id));
}

Deno.test("a draft is not listed and never runs, and its plan can be approved once", async () => {
  using site = await withJobs();
  const replaced = await site.propose(SUM);
  const { view } = await site.propose([write("note", "note.txt", "x")], { run: { yes: true } });
  assert.deepEqual([listJobs(site.service), await site.fire(), site.workspace.has("note.txt")], [[], undefined, false]);
  await assert.rejects(runJobNow(site.service, "job"), { name: "NotFoundError" });
  await assert.rejects(acceptJob(site.service, "job", replaced.view.id), /no longer waits/);

  assert.equal((await acceptJob(site.service, "job", view.id)).next_at, "2027-01-04T08:00:00.000Z");
  await assert.rejects(acceptJob(site.service, "job", view.id), /no longer waits/);
  assert.deepEqual(listRuns(site.service, { limit: 9 }), []);
});

Deno.test("consent given to the dry run is not given to the job", async () => {
  using site = await withJobs({ files: { "old.txt": "x" } });
  const { view } = await site.propose([{ id: "tidy", tool: "delete_file", args: { path: "old.txt" } }]);
  await site.resume(view, { yes: true, allow: ["delete_file"] });
  assert.ok((await proposalFor(site.service, "job")).lines.some((line) => /will wait for approval at tidy/.test(line)));
  await acceptJob(site.service, "job", view.id);
  assert.equal((await site.fire()).status, "waiting");
});

Deno.test("a proposal says the most that a job can cost a month", async () => {
  await using claude = fakeAnthropic([]);
  using site = await withJobs({ servers: [claude] });
  const cost = async (...args) => {
    const { proposal } = await site.propose(...args);
    return [proposal.maxMonthlyUsd, proposal.lines.at(-1)];
  };
  assert.deepEqual(await cost(SUM), [0, "Cost: nothing, since it calls no model"]);
  assert.deepEqual(await cost(THINK, { when: "weekdays at 7", run: { budget: 0.5 } }), [
    11.5,
    "Cost: at most $11.50 a month (23 job runs of up to $0.50)",
  ]);
  assert.deepEqual(await cost(SUM, { run: { verify: true } }), [
    100,
    "Cost: at most $100.00 a month (744 job runs of up to $2.00, held down by your spending caps)",
  ]);
});

Deno.test("wrong input is refused before any model is paid, and leaves no run", async () => {
  await using claude = fakeAnthropic([]);
  using site = await withJobs({ servers: [claude] });
  await site.add(SUM, { name: "taken" });
  site.user.write("far.txt", "x");
  const cases = [
    [{ when: "soon" }, /Cannot read the schedule/],
    [{ when: "2026-01-01" }, /has passed/],
    [{ when: "0 0 31 2 *" }, /never run/],
    [{ zone: "Mars/Base" }, /no time zone/],
    [{ catchUp: "ages" }, /catch-up window/],
    [{ name: "a\nb" }, /A job's name/],
    [{ name: "taken" }, /already/],
    [{ run: { files: [site.user.join("far.txt")] } }, /must be in its folder/],
  ];
  for (const [options, message] of cases) {
    await assert.rejects(site.propose("a task", options), { name: "InputError", message });
  }
  await assert.rejects(site.propose(THINK, { notify: "change" }), /cannot notify on change/);
  assert.deepEqual(listRuns(site.service, { limit: 9 }), []);
});

Deno.test("a user sees and changes only their own jobs, and adding one needs sudo", async () => {
  using site = await withJobs();
  const [sudo, guest] = [join(site, "sudo", "sudo"), join(site, "guest", "user")];
  const owners = await site.add(SUM);
  await site.add(SUM, { as: sudo, run: { cwd: await scratchWorkspace(sudo) } });
  await assert.rejects(site.propose(SUM, { as: guest }), { name: "ForbiddenError" });
  await assert.rejects(site.propose(SUM, { as: sudo, name: "fast", when: "every 5s" }), /120 runs an hour/);
  await site.fire();

  const seenBy = (service) => [listJobs(service).map(({ user }) => user), jobHistory(service, { limit: 9 }).length];
  assert.deepEqual([site.service, sudo, guest].map(seenBy), [[["owner", "sudo"], 2], [["sudo"], 1], [[], 0]]);
  for (const command of [viewJob, pauseJob, resumeJob, removeJob, runJobNow, proposalFor, acceptJob, declineJob]) {
    await assert.rejects(async () => await command(sudo, owners.id), { name: "NotFoundError" }, command.name);
  }
  assert.equal(viewJob(site.service, "job").id, owners.id);
  assert.deepEqual(site.history().map(({ run }) => site.service.store.runs.view(run).user), ["owner", "sudo"]);
  assert.deepEqual(site.service.store.outbox.pending().map(({ user }) => user).sort(), ["owner", "sudo"]);
});

for (const [fate, reason] of [["removed", /has been removed/], ["demoted", /no longer has the role sudo/]]) {
  Deno.test(`the job of a user who is ${fate} is paused, and its queued job run cancelled`, async () => {
    using site = await withJobs();
    await site.add(SUM, { as: join(site, "second", "sudo") });
    site.setClock("2027-01-04T07:00Z");
    await advanceJobs(site.service);
    if (fate === "removed") removeUser(site.service, "second");
    else site.service.store.users.put({ ...site.service.userOf("second"), role: "user" });
    await site.fire();
    await site.fire();

    assert.deepEqual(site.history().map(({ status }) => status), ["cancelled"]);
    assert.match(viewJob(site.service, "job").paused_because, reason);
    assert.deepEqual(site.service.store.outbox.pending().map(({ user }) => user), ["owner"]);
    assert.throws(() => resumeJob(site.service, "job"), reason);
    await assert.rejects(runJobNow(site.service, "job"), reason);
  });
}
