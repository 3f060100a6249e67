import assert from "node:assert/strict";
import { call, eventually, installation, PASS, shell, testWithShell, write } from "../support/agentcore.ts";
import { fakeOllama } from "../support/fake_models.ts";
import { fakePage, SUM, withJobs } from "../support/jobs.ts";
import { slow } from "../support/needs.ts";
import { byPurpose } from "../support/service.ts";

/** A job that was added an hour and a half ago, so that one slot is due now and no other for half an hour. */
async function withDueJob(nodes, options) {
  const site = await withJobs({ now: Date.now() - 90 * 60_000, ...options });
  await site.add(nodes, { when: "every 1h" });
  return site;
}

slow()("with nobody to ask, add exits with 3 and says how to approve", async () => {
  using site = installation();
  const plan = site.plan([write("note", "note.txt", "{{now}}")]);
  const asked = await site.run(
    "schedule",
    "add",
    "weekdays at 07:30",
    "--plan",
    plan,
    "--name",
    "note",
    "--tz",
    "Europe/Berlin",
  );
  assert.equal(asked.code, 3);
  assert.match(
    asked.err,
    /note \(write_file\)[^]*read and write[^]*Monday through Friday \(Europe\/Berlin\)\n +Next: [^]*Cost: /,
  );
  assert.match(asked.err, /agentcore schedule accept note --yes/);
  assert.equal((await site.json("schedule", "list")).length, 0);

  const job = await site.json("schedule", "accept", "note", "--yes");
  assert.deepEqual([job.code, job.status, job.slots[0], job.max_monthly_usd], [0, "active", job.next_at, 0]);
  assert.match(job.err, /Set only in this shell.*OLLAMA_HOST[^]*Jobs will not run/);
  assert.equal(site.workspace.has("note.txt"), false);

  assert.equal((await site.json("schedule", "pause", "note")).status, "paused");
  assert.equal((await site.json("schedule", "run", "note")).status, "done");
  assert.match(site.workspace.read("note.txt"), /^\d{4}-.*\+0[12]:00$/);
  assert.equal((await site.run("schedule", "remove", "note")).code, 0);
  assert.equal((await site.run("schedule", "resume", "note")).code, 2);
});

slow()("add reads a plan from standard input, and a recent tick silences its warning", async () => {
  using site = installation();
  assert.deepEqual(await site.run("schedule", "tick"), { code: 0, out: "", err: "" });
  const stdin = JSON.stringify({ goal: "Do the sum", nodes: SUM });
  const { code, out, err } = await site.start(["schedule", "add", "in 1h", "--plan", "-", "--yes"], { stdin }).finished;
  assert.equal(code, 0);
  assert.match(out, /^Added do-the-sum\. Next: /);
  assert.doesNotMatch(err, /Jobs will not run/);
  assert.match((await site.run("schedule", "add", "in 1h")).err, /Say when and what: agentcore schedule add/);
});

Deno.test("preview prints instants, and opens no store", async () => {
  using site = installation();
  const flags = ["--tz", "America/New_York", "--from", "2027-11-06T00:00:00Z", "--count", "3"];
  assert.deepEqual([...await site.json("schedule", "preview", "30 1 * * *", ...flags)], [
    "2027-11-06T05:30:00.000Z",
    "2027-11-07T05:30:00.000Z",
    "2027-11-08T06:30:00.000Z",
  ]);
  assert.equal(site.home.has("agentcore.db"), false);
});

slow()("four ticks at once run a job once", async () => {
  using site = await withDueJob(SUM);
  const ticks = await Promise.all([1, 2, 3, 4].map(() => site.run("schedule", "tick")));
  assert.deepEqual(ticks.map(({ code }) => code), [0, 0, 0, 0]);
  const [jobRun, ...others] = site.history();
  assert.deepEqual([jobRun.status, others, site.notices()], ["done", [], ["**job**\n\n42"]]);
  assert.equal((await site.entries({ id: jobRun.run }, "tool.started")).length, 1);
  assert.equal(site.service.store.runs.list({ limit: 9 }).length, 1);
  assert.equal(ticks.map(({ out }) => out).join(""), "**job**\n\n42\n");

  site.service.store.outbox.mark(site.service.store.outbox.pending()[0].key, { state: "failed", error: "blocked" });
  assert.match((await site.run("schedule", "history")).out, /✓ done.*\n +notice, not delivered: blocked: .*42/);
});

slow(testWithShell)(
  "a job run whose tick is killed parks at the cut-off call, and its approval is accounted for",
  async () => {
    using site = await withDueJob([shell("work", "test -e began && echo finished || { touch began; sleep 60; }")]);
    const { child, finished } = site.launch(["schedule", "tick"]);
    await eventually(() => site.workspace.has("began"));
    child.kill("SIGKILL");
    await finished;

    const [parked] = await site.json("schedule", "tick");
    assert.match(parked.notices[0].text, /cut short/);
    assert.equal((await site.run("approve", parked.run)).code, 0);
    assert.equal((await site.run("schedule", "tick")).out, "**job**\n\nfinished\n");
    assert.deepEqual(site.history().map(({ status }) => status), ["done"]);
  },
);

slow()("the daemon fires what is due", async () => {
  using site = await withDueJob(SUM);
  const { child, finished } = site.launch(["daemon", "--port", "0"]);
  try {
    await eventually(() => site.notices().length > 0);
  } finally {
    child.kill();
    await finished;
  }
  assert.deepEqual([site.history().map(({ status }) => status), site.notices()], [["done"], ["**job**\n\n42"]]);
});

slow()("a reminder that is asked for in `chat` waits for its card, and a tick then prints it", async () => {
  const adding = call("schedule", { action: "add", when: "in 1 hour", reminder: "Tea" });
  await using model = fakeOllama(byPurpose({ work: [adding, "I will."], audit: PASS }));
  using site = installation({ servers: [model] });
  const chat = await site.start(["chat", "--yes"], { stdin: "Remind me of tea in an hour\n" }).finished;
  assert.match(chat.err, /Add the job tea\?[^]*Reminder: Tea/);
  assert.equal((await site.json("approve", "last")).answer, "I will.");
  await site.json("schedule", "edit", "tea", "--when", "in 1s", "--yes");
  await eventually(async () => (await site.run("schedule", "tick")).out.includes("Tea"));
  assert.equal((await site.json("schedule", "show", "tea")).status, "finished");
});

slow(testWithShell)("a refused connection names the edit that allows it, and keeps the job's other hosts", async () => {
  await using page = fakePage("plums");
  using site = installation();
  const plan = site.plan([shell("get", `curl -fsS ${page.url}`)]);
  await site.run("schedule", "add", "daily", "--plan", plan, "--name", "shop", "--allow-host", "127.0.0.1:1", "--yes");
  const edit = `schedule edit shop --allow-host 127.0.0.1:1 --allow-host ${page.host}`;

  assert.ok((await site.run("schedule", "run", "shop")).err.endsWith(`in every job run: agentcore ${edit}\n`));
  const notice = (await site.run("schedule", "tick")).out;
  assert.ok(notice.includes(`To allow the connection: \`agentcore ${edit}\``), notice);
  assert.doesNotMatch(notice, /run with --allow-host/);

  await site.run(...edit.split(" "), "--yes");
  assert.equal((await site.run("schedule", "run", "shop")).out, "plums\n");
});

slow()("a schedule in the wrong place is not taken for the task", async () => {
  using site = installation();
  const refusalOf = async (...args) => {
    const { code, err } = await site.run("schedule", ...args, "--yes");
    assert.equal(code, 2);
    return err;
  };
  const unquoted = (line) => refusalOf("add", ...line.split(" "));
  assert.match(await unquoted("daily at 9 check the shop"), /in quotes: .* add 'daily at 9' 'check the shop'/);
  assert.match(await unquoted("every day at 9 check"), /in quotes: .* add 'every day at 9' 'check'/);
  assert.match(await refusalOf("add", "check", "daily at 9"), /comes first: .* add 'daily at 9' 'check'/);
  assert.match(await refusalOf("edit", "shop", "daily at 8"), /schedule edit shop --when "daily at 8"/);
  assert.match(await unquoted("mondays and fridays check the shop"), / add 'mondays and fridays' 'check the shop'/);
  assert.match(await unquoted("daily 9 am check the shop"), / add 'daily 9 am' 'check the shop'/);
  assert.match(await refusalOf("add", "daily", "at 9 check the shop"), / add 'daily at 9' 'check the shop'/);
});

slow()("a task may begin with a word of time, if it or the schedule is in quotes", async () => {
  using site = installation();
  const lines = [["weekdays at 07:30", "morning", "briefing"], ["in 2h", "at", "home"], ["daily", "3 jokes, please"]];
  for (const [when, ...task] of [...lines, ["tomorrow", "on", "reflection"]]) {
    const { code, err } = await site.run("schedule", "add", when, ...task, "--mock", "--mode", "direct", "--dry-run");
    assert.equal(code, 0, err);
  }
});

slow()("the list says how to see a job run that waits for approval", async () => {
  using site = await withDueJob([write("note", "note.txt", "text", { risk: "high" })]);
  const [{ run }] = await site.json("schedule", "tick");
  assert.match((await site.run("schedule", "list")).err, new RegExp(`waits for approval.*agentcore show ${run}`));
});
