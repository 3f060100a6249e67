/** What a job run of a pinned plan does, and what comes of it. */
import assert from "node:assert/strict";
import { answerApproval } from "../../src/lifecycle/control.ts";
import { acceptJob, declineJob, proposalFor } from "../../src/schedule/add/approval.ts";
import { removeJob, resumeJob, viewJob } from "../../src/schedule/commands.ts";
import { describeNotice, describeOutcome } from "../../src/schedule/describe_job.ts";
import { runJobHere } from "../../src/schedule/tick.ts";
import { replayRun } from "../../src/service/replay.ts";
import { call, PASS, shell, testWithShell, write } from "../support/agentcore.ts";
import { fakeAnthropic } from "../support/fake_models.ts";
import { read, withJobs } from "../support/jobs.ts";
import { slow } from "../support/needs.ts";
import { byPurpose, lastText, purposeOf, requestsFor, UNATTENDED } from "../support/service.ts";

const planOf = (...nodes) => JSON.stringify({ goal: "Tell the news", nodes });
const SUMMARY = { id: "tell", prompt: "Before: {{previous}}. Now: {{news}}", tools: [] };
const viewOf = (site, { run }) => site.service.store.runs.view(run);

slow()("a task is planned once, and a plan of tool nodes then fires with no model", async () => {
  await using claude = fakeAnthropic(byPurpose({ plan: [planOf(read("news", "news.txt"))] }));
  using site = await withJobs({ servers: [claude], files: { "news.txt": "rain" } });
  await site.add("tell the news");
  assert.match(lastText(claude.requests[0]), /\{\{previous\}\}/);
  await site.fire();
  site.workspace.write("news.txt", "sun");
  await site.fire();
  assert.deepEqual([site.notices(), claude.requests.length], [["**job**\n\nrain", "**job**\n\nsun"], 1]);
});

Deno.test("{{now}} is in the job's zone, and {{previous}} is the last good answer", async () => {
  using site = await withJobs({ files: { "news.txt": "a" } });
  const nodes = [
    read("news", "news.txt", { checks: [{ contains: "a" }] }),
    write("log", "log.txt", "{{previous}}|{{news}} {{now}}"),
  ];
  await site.add([...nodes, read("out", "log.txt", { needs: ["log"] })], {
    zone: "Asia/Tokyo",
  });
  await site.fire();
  site.workspace.write("news.txt", "wrong");
  assert.equal((await site.fire()).status, "failed");
  site.workspace.write("news.txt", "a");
  await site.fire();
  assert.equal(site.workspace.read("log.txt"), "|a 2027-01-04T16:00:00+09:00|a 2027-01-04T18:00:00+09:00");
});

Deno.test("change is judged on tools' outputs, and an unchanged job run calls no model and tells nobody", async () => {
  let answers = 0;
  const plan = planOf(read("news", "news.txt", { checks: [{ contains: "n" }] }), {
    ...SUMMARY,
    checks: [{ contains: "Wording" }],
  });
  await using claude = fakeAnthropic(byPurpose({ plan, work: () => `Wording ${++answers}`, audit: PASS }));
  using site = await withJobs({ servers: [claude], files: { "news.txt": "rain" } });
  await site.add("tell the news", { notify: "change" });
  assert.equal((await site.fire()).changed, true);
  assert.deepEqual(claude.requests.map(purposeOf), ["plan", "work", "audit"]);

  const same = await site.fire();
  assert.deepEqual([same.status, same.changed, same.cost_usd, claude.requests.length], ["done", false, 0, 3]);
  assert.deepEqual(viewOf(site, same).audit, { verdict: "pass", by: "checks", findings: [] });
  assert.equal((await replayRun(site.service, await site.entries({ id: same.run }))).divergence, undefined);

  site.workspace.write("news.txt", "sun");
  await site.fire();
  assert.match(lastText(requestsFor(claude, "work")[1]), /Before: [^]*Wording 1[^]*Now: sun/);
  assert.deepEqual(site.notices(), ["**job**\n\nWording 1", "**job**\n\nWording 2"]);
});

Deno.test("of a tool's output, a job that notifies on change tells only the lines that differ", async () => {
  using site = await withJobs();
  await site.add([read("stock", "stock.txt")], { notify: "change" });
  for (const text of ["apples 3\nplums 9\n", "apples 3\nplums 9\n", "apples 3\nplums 2\n```\n", ""]) {
    site.workspace.write("stock.txt", text);
    await site.fire();
  }
  assert.deepEqual(site.notices().map((text) => text.replace("**job**\n\n", "")), [
    "apples 3\nplums 9",
    "```diff\n- plums 9\n+ plums 2\n+ ```\n```",
    "```diff\n- apples 3\n- plums 2\n- ```\n```",
  ]);
  assert.equal(describeNotice(site.history()[0].notices[0]).text, "printed by a tick");
});

Deno.test("a change that a failed job run saw is still news to the next", async () => {
  let isDown = false;
  await using claude = fakeAnthropic(byPurpose({ work: () => isDown ? { status: 401 } : "Told." }));
  using site = await withJobs({ servers: [claude], files: { "news.txt": "rain" } });
  await site.add([read("news", "news.txt"), SUMMARY], { notify: "change", run: { audit: false } });
  await site.fire();
  site.workspace.write("news.txt", "sun");
  isDown = true;
  assert.match((await site.fire()).notices[0].text, /failed/);
  isDown = false;
  const { status, changed } = await site.fire();
  assert.deepEqual([status, changed, site.notices().length], ["done", true, 3]);
});

Deno.test("three failures in a row pause a job with a notice, and a success starts the count again", async () => {
  using site = await withJobs();
  await site.add([read("news", "news.txt", { checks: [{ contains: "ok" }] })], { notify: "failure" });
  for (const text of ["no", "no", "ok", "no", "no", "no", "ok"]) {
    site.workspace.write("news.txt", text);
    await site.fire();
  }
  assert.deepEqual(site.notices().map((text) => /Paused after 3 failures/.test(text)), [
    false,
    false,
    false,
    false,
    true,
  ]);
  assert.equal(resumeJob(site.service, "job").status, "active");
  await site.fire();
  assert.deepEqual(site.history().slice(-2).map((row) => row.status ?? row.reason), ["the job was paused", "done"]);
  assert.equal(site.notices().length, 5);
});

Deno.test("a job whose folder is gone fails with a notice, and holds up no other", async () => {
  using site = await withJobs({ files: { "gone/news.txt": "a", "news.txt": "b" } });
  await site.add([read("news", "news.txt")], { name: "first", run: { workspace: "gone" } });
  await site.add([read("news", "news.txt")], { name: "second" });
  Deno.removeSync(site.workspace.join("gone"), { recursive: true });
  await site.fire();
  assert.deepEqual(site.history().map(({ status }) => status), ["failed", "done"]);
  assert.match(site.notices()[0], /\*\*first\*\* failed[^]*gone/);
});

Deno.test("a job run that parks notifies, holds its job up, and is accounted for once someone approves it", async () => {
  using site = await withJobs({ files: { "old.txt": "x" } });
  await site.add([{ id: "tidy", tool: "delete_file", args: { path: "old.txt" } }], { notify: "failure" });
  const parked = await site.fire();
  assert.match((await site.fire()).reason, /waits for approval/);
  assert.deepEqual([parked.status, site.workspace.has("old.txt"), site.notices().length], ["waiting", true, 1]);
  assert.match(site.notices()[0], new RegExp(`agentcore approve ${parked.run}`));

  // Whoever answers may die before going on with the run.
  await answerApproval(site.service, parked.run, [...viewOf(site, parked).approvals.keys()][0], {
    decision: "approve",
  });
  const [done] = await site.tickAt(site.clock.now());
  assert.deepEqual([done.run, done.status, done.notices.length], [parked.run, "done", 2]);

  const next = await site.fire();
  await removeJob(site.service, "job");
  assert.equal(viewOf(site, next).status, "cancelled");
});

Deno.test("a failed job run that is resumed by hand becomes the baseline", async () => {
  using site = await withJobs();
  await site.add([read("news", "news.txt")], { notify: "change" });
  const failed = await site.fire();
  site.workspace.write("news.txt", "rain");
  await site.resume({ id: failed.run });
  assert.equal(site.history()[0].status, "done");
  assert.equal((await site.fire()).changed, false);
  assert.equal(site.notices()[1], "**job**\n\nrain");
});

Deno.test("a fix is offered as a new plan, which is pinned only on approval", async () => {
  const heal = ['{"args": {"path": "latest.txt"}}'];
  await using claude = fakeAnthropic(byPurpose({ plan: planOf(read("news", "news.txt")), heal }));
  using site = await withJobs({ servers: [claude], files: { "latest.txt": "sun" } });
  const { plan_run } = await site.add("tell the news", { notify: "failure" });
  await site.fire();
  const again = await site.fire();
  assert.equal(viewOf(site, again).planned.plan.nodes[0].args.path, "news.txt");
  assert.equal(site.notices().length, 1);
  assert.match(site.notices()[0], /sun[^]*agentcore schedule accept job/);

  const declined = await proposalFor(site.service, "job");
  await declineJob(site.service, "job");
  await assert.rejects(acceptJob(site.service, "job", declined.view.id), /no longer waits/);
  assert.equal(viewJob(site.service, "job").plan_run, plan_run);

  const { view, lines } = await proposalFor(site.service, "job");
  assert.ok(lines.includes("   path: latest.txt"));
  assert.equal((await acceptJob(site.service, "job", view.id)).repair_offered, false);
  const next = await site.fire();
  assert.deepEqual([next.status, await site.entries({ id: next.run }, "fix.found")], ["done", []]);
  await assert.rejects(proposalFor(site.service, "job"), /no plan that waits/);
});

Deno.test("a repair stays within the approved grant, and its plan takes over the checks of what failed", async () => {
  const attempts = () => [call("write_file", { path: "x", content: "x" }), call("read_file", { path: "b.txt" }), "sun"];
  await using claude = fakeAnthropic(byPurpose({
    plan: planOf(read("first", "a.txt"), read("news", "news.txt", { checks: [{ contains: "sun" }] })),
    heal: '{"args": null}',
    work: [...attempts(), ...attempts()],
    audit: PASS,
  }));
  using site = await withJobs({ servers: [claude], files: { "a.txt": "a", "b.txt": "sun" } });
  await site.add("tell the news");
  const repaired = await site.fire();
  assert.deepEqual([repaired.status, site.workspace.has("x")], ["done", false]);

  const { view } = await proposalFor(site.service, "job");
  const [first, finish] = view.planned.plan.nodes;
  assert.deepEqual([first.id, finish.needs, finish.checks], ["first", ["first"], [{ contains: "sun" }]]);
  assert.deepEqual(view.planned.grant, viewOf(site, repaired).planned.grant);
  await acceptJob(site.service, "job", view.id);
  const next = await site.fire();
  assert.deepEqual([next.status, [...viewOf(site, next).nodes.keys()]], ["done", ["first", "finish"]]);
  assert.equal(site.workspace.has("x"), false);
});

Deno.test("the user's own plan is not repaired", async () => {
  await using claude = fakeAnthropic([]);
  using site = await withJobs({ servers: [claude], files: { "latest.txt": "sun" } });
  await site.add([read("news", "news.txt")]);
  assert.deepEqual([(await site.fire()).status, claude.requests.length], ["failed", 0]);
});

Deno.test("a job run stops at the approved budget", async () => {
  await using claude = fakeAnthropic([]);
  using site = await withJobs({ servers: [claude] });
  await site.add([{ id: "think", prompt: "Think.", tools: [] }], { run: { budget: 0.000001 } });
  const { status, notices } = await site.fire();
  assert.deepEqual([status, notices.length, claude.requests.length], ["budget", 1, 0]);
});

Deno.test("a secret in a plan or an answer reaches the next job run, and no table or notice", async () => {
  const secret = "sk-ant-api03-Zq8vXr2LmT5nB7cY1dK4wE9hJ6fA3sG0uP";
  using site = await withJobs({ env: { ANTHROPIC_API_KEY: secret }, files: { "key.txt": secret } });
  await site.add([
    write("copy", "copy.txt", "{{previous}}"),
    read("key", "key.txt", { checks: [{ contains: secret }] }),
  ]);
  await site.fire();
  await site.fire();
  assert.equal(site.workspace.read("copy.txt"), secret);
  const rows = ["jobs", "job_history", "outbox"].map((name) =>
    site.service.store.database.all(`SELECT * FROM ${name}`)
  );
  assert.ok(!JSON.stringify(rows).includes(secret));
});

testWithShell("a project's command fires with its approved secrets, and with no others", async () => {
  using site = await withJobs({ env: { SHOP_TOKEN: "twelve-chars", BANK_TOKEN: "another-secret" } });
  const project = { name: "shop", path: site.workspace.path, secrets: ["SHOP_TOKEN"], triggers: [] };
  site.service.projects.push({ ...project, commands: { size: "printenv SHOP_TOKEN | wc -c" } });
  await site.add(undefined, { run: { cwd: site.user.path, project: "shop", command: "size" } });
  assert.equal((await site.fire()).notices[0].text, "**job**\n\n13");
  project.secrets.push("BANK_TOKEN");
  assert.match((await site.fire()).reason, /BANK_TOKEN, which were not approved/);
});

testWithShell("an unchanged job run still has its files checked, and keeps its workspace", async () => {
  // The check compares the file's real time with the clock.
  using site = await withJobs();
  site.clock.now = Date.now;
  await site.add([shell("scrape", "echo x > seen.txt; echo same", { checks: [{ file: "seen.txt" }] })], {
    notify: "change",
  });
  await runJobHere(site.service, "job", UNATTENDED);
  await runJobHere(site.service, "job", UNATTENDED);
  const same = site.history().at(-1);
  assert.deepEqual([same.changed, viewOf(site, same).audit.verdict], [false, "pass"]);
  assert.equal(site.workspace.read("seen.txt"), "x\n");
});

testWithShell("a program's error is quoted as it is, and the history names its cause", async () => {
  const trace = 'Traceback (most recent call last):\n  File "shop/__init__.py", line 4\n    ```\nKeyError: price\n';
  using site = await withJobs({ files: { trace } });
  await site.add([shell("scrape", "cat trace >&2; exit 1")]);
  const row = await site.fire();
  assert.deepEqual(site.notices(), [`**job** failed.\n\n\`\`\`\`\nExit status 1\n${trace}\`\`\`\``]);
  assert.equal(describeOutcome(row).text, "✗ failed: Exit status 1 KeyError: price");
});
