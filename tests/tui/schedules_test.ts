import assert from "node:assert/strict";
import { listJobs, removeJob, viewJob } from "../../src/schedule/commands.ts";
import { call, PASS, write } from "../support/agentcore.ts";
import { fakeAnthropic } from "../support/fake_models.ts";
import { read, withJobs } from "../support/jobs.ts";
import { slow } from "../support/needs.ts";
import { byPurpose } from "../support/service.ts";
import { lacks, openTerminal, testInTerminal } from "../support/tmux.ts";

/** The dashboard goes by the real clock, for which no slot of these jobs is ever due. */
const now = Date.parse("2099-01-05T06:00Z");

slow(testInTerminal)("jobs are listed with their history, and paused, resumed, fired and opened", async () => {
  using site = await withJobs({ now, files: { "news.txt": "Sun all week" } });
  await site.add([read("news", "news.txt")], { name: "news", catchUp: "0" });
  await site.add([write("note", "note.txt", "hello")], { name: "週報", when: "weekdays at 17:30" });
  await site.fire();
  await site.tickAt("2099-01-05T09:30Z");
  Deno.removeSync(site.workspace.join("news.txt"));
  await site.tickAt("2099-01-05T10:00Z");

  await using terminal = await openTerminal(site);
  await terminal.run("agentcore");
  await terminal.sees("enter open");
  await terminal.press("3");
  await terminal.sees("missed 2 slots");
  await terminal.looksLike("dashboard_schedules");

  await terminal.press("Enter", "G");
  await terminal.sees("3 of 3", "Notice, printed by a tick");
  await terminal.press("End");
  await terminal.sees("Sun all week", lacks("**news**"));
  await terminal.press("Enter", "Right");
  await terminal.sees("[Result]", "Sun all week");
  await terminal.press("q", "q", "p");
  await terminal.sees(/news +paused/, "Paused by", "r resume");
  assert.equal(viewJob(site.service, "news").status, "paused");
  await terminal.press("r");
  await terminal.sees("Resumed news. Next: Mon 2099-01-05 11:00");

  await terminal.press("j", "f");
  await terminal.sees("Run 週報 now?");
  await terminal.press("y");
  await terminal.sees(/週報 .*✓ done, by hand/);
  assert.equal(site.workspace.read("note.txt"), "hello");

  // The cursor is in the history of a job that another process removes.
  await terminal.press("Enter");
  await terminal.sees("open its run");
  await removeJob(site.service, "週報");
  await terminal.sees(lacks("週報"), "enter history");
  await removeJob(site.service, "news");
  await terminal.sees("No jobs yet");
});

slow(testInTerminal)("a draft and a repaired plan are read to their end, and pinned only on approval", async () => {
  const nodes = [read("news", "news.txt", { checks: [{ contains: "sun" }] })];
  await using claude = fakeAnthropic(byPurpose({
    plan: JSON.stringify({ goal: "Tell the news", nodes }),
    heal: '{"args": null}',
    work: [call("read_file", { path: "b.txt" }), "sun"],
    audit: PASS,
  }));
  using site = await withJobs({ now, servers: [claude], files: { "b.txt": "sun" } });
  const { plan_run: first } = await site.add("tell the news", { name: "news" });
  await site.fire();
  await site.propose([write("long", "long.txt", "line\n".repeat(40))], { name: "long" });

  await using terminal = await openTerminal(site);
  await terminal.run("agentcore");
  await terminal.sees("Inbox (1)");
  await terminal.press("3", "a");
  await terminal.sees("Replace the plan of news?", "Inbox (2)");
  await terminal.press("n");
  await terminal.sees("a repaired plan is on offer", "Inbox (1)");
  assert.equal(viewJob(site.service, "news").plan_run, first);
  await terminal.press("a");
  await terminal.sees("y pin it");
  await terminal.press("y");
  await terminal.sees("Pinned the new plan to news", lacks("on offer"));
  assert.notEqual(viewJob(site.service, "news").plan_run, first);

  await terminal.press("j", "a");
  await terminal.sees("Add job long?", "more lines");
  await terminal.press("End");
  await terminal.sees("Cost: nothing");
  assert.equal(listJobs(site.service).length, 1);
  await terminal.press("y");
  await terminal.sees("Added long.", lacks("draft"), lacks("Inbox ("));
  assert.equal(viewJob(site.service, "long").status, "active");
});
