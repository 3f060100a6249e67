import assert from "node:assert/strict";
import { DAY_MS } from "../../src/protocol/time.ts";
import { resumeRun } from "../../src/service/control.ts";
import { scratchWorkspace } from "../../src/service/roles.ts";
import { write } from "../support/agentcore.ts";
import { read, SUM, withJobs } from "../support/jobs.ts";

Deno.test("old notices and unused scratch folders go, and whatever is in use stays", async () => {
  const began = Date.now();
  using site = await withJobs({ now: began });
  const names = ["edited", "forgotten", "job", "recent", "waiting"];
  const [edited, forgotten, job, recent, waiting] = await Promise.all(
    names.map((name) => scratchWorkspace(site.service, name)),
  );
  const foldersOnDay = async (day, cwd = site.workspace.path) => {
    site.setClock(began + day * DAY_MS);
    await site.start(SUM, { cwd });
    return names.filter((name) => site.home.has(`workspaces/owner/${name}`));
  };
  for (const cwd of [edited, forgotten]) await site.start([write("a", "deep/a", "a")], { cwd });
  await site.start([write("a", "a", "a")], { cwd: waiting, yes: false });
  await site.add(SUM, { run: { cwd: job } });
  await site.fire();
  await site.fire();
  Deno.utimeSync(`${edited}/deep/a`, new Date(), new Date(began + 50 * DAY_MS));

  assert.deepEqual([await foldersOnDay(29), site.notices().length], [names, 2]);
  assert.deepEqual([await foldersOnDay(89, recent), site.notices().length], [names, 1]);
  assert.deepEqual(await foldersOnDay(92), ["edited", "job", "recent", "waiting"]);
});

Deno.test("a scratch folder outlives an old run that has just gone on, and a project that holds it", async () => {
  const began = Date.now();
  using site = await withJobs({ now: began });
  const cwd = await scratchWorkspace(site.service, "old");
  const { id } = await site.start([read("a", "missing")], { cwd });
  site.setClock(began + 100 * DAY_MS);
  await resumeRun(site.service, id, {}, { attended: false });
  assert.ok(site.home.has("workspaces/owner/old"));

  site.service.projects.push({ name: "all", path: site.home.join("workspaces/owner"), secrets: [] });
  site.setClock(began + 200 * DAY_MS);
  await site.start(SUM);
  assert.ok(site.home.has("workspaces/owner/old"));
});
