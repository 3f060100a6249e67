import assert from "node:assert/strict";
import { DAY_MS } from "../../src/base/time.ts";
import { undoRun } from "../../src/lifecycle/undo.ts";
import { scratchWorkspace } from "../../src/users/roles.ts";
import { write } from "../support/agentcore.ts";
import { SUM, withJobs } from "../support/jobs.ts";

/** Gives the number of notices on day 29 and on day 400, and the run of day 0. */
async function liveOn(site) {
  const began = site.clock.now();
  const run = await site.start([write("a", "result.txt", "a")], { cwd: await scratchWorkspace(site.service, "old") });
  await site.add(SUM);
  await site.fire();
  await site.fire();
  const noticesOnDay = async (day) => {
    site.setClock(began + day * DAY_MS);
    await site.start(SUM);
    return site.notices().length;
  };
  return { notices: [await noticesOnDay(29), await noticesOnDay(400)], run };
}

Deno.test("by default nothing is deleted, so a run can be undone after a year", async () => {
  using site = await withJobs({ now: Date.now() });
  const { notices, run } = await liveOn(site);
  assert.deepEqual(notices, [2, 2]);
  assert.equal((await undoRun(site.service, run.id, {})).files.length, 1);
});

Deno.test("with keep_days old notices and snapshots go, and a result in a scratch folder stays", async () => {
  using site = await withJobs({ now: Date.now(), env: { AGENTCORE_SNAPSHOTS_KEEP_DAYS: "30" } });
  const { notices, run } = await liveOn(site);
  assert.deepEqual(notices, [2, 1]);
  await assert.rejects(undoRun(site.service, run.id, {}), /is missing/);
  assert.equal(site.home.read("workspaces/owner/old/result.txt"), "a");
});
