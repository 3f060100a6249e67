import assert from "node:assert/strict";
import { DAY_MS } from "../../src/protocol/time.ts";
import { scratchWorkspace } from "../../src/service/roles.ts";
import { write } from "../support/agentcore.ts";
import { SUM, withJobs } from "../support/jobs.ts";

Deno.test("old notices go, and a result in a scratch folder stays", async () => {
  const began = Date.now();
  using site = await withJobs({ now: began });
  await site.start([write("a", "result.txt", "a")], { cwd: await scratchWorkspace(site.service, "old") });
  await site.add(SUM);
  await site.fire();
  await site.fire();
  const noticesOnDay = async (day) => {
    site.setClock(began + day * DAY_MS);
    await site.start(SUM);
    return site.notices().length;
  };
  assert.deepEqual([await noticesOnDay(29), await noticesOnDay(400)], [2, 1]);
  assert.equal(site.home.read("workspaces/owner/old/result.txt"), "a");
});
