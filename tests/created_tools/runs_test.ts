import assert from "node:assert/strict";
import { queuedRuns, submitRun, workOn } from "../../src/lifecycle/queue.ts";
import { replayRun } from "../../src/service/replay.ts";
import { actingAs, addUser } from "../../src/users/users.ts";
import { DOUBLE, storeOf } from "../support/created.ts";
import { fakeAnthropic } from "../support/fake_models.ts";
import { slow } from "../support/needs.ts";
import { inProcess } from "../support/service.ts";

slow()("a queued run is planned with its own user's tools, and replays without them", async () => {
  await using claude = fakeAnthropic([JSON.stringify({ nodes: [{ id: "use", tool: "double", args: { n: 4 } }] })]);
  using site = await inProcess({ servers: [claude], env: { AGENTCORE_SANDBOX_BACKEND: "deno" } });
  const { service } = site;
  addUser(service, { id: "sam", role: "sudo", platforms: {} });
  storeOf(site).add({ ...DOUBLE, name: "owners_own" });
  await service.loadTools();
  storeOf(site, "sam").add(DOUBLE);

  const request = { task: "Double 4", cwd: site.workspace.path, mode: "deep", yes: true, audit: false };
  await submitRun(actingAs(service, service.userOf("sam")), request);
  const run = await workOn(service, (await queuedRuns(service, 1))[0], {});
  assert.equal(run.stop.answer, "8", run.stop.error);
  assert.match(claude.requests[0].system, /double\(n\): Doubles a number/);
  assert.doesNotMatch(claude.requests[0].system, /owners_own/);
  assert.ok(!service.tools.has("double"));

  storeOf(site, "sam").removeAll();
  assert.equal((await replayRun(service, await site.entries(run))).divergence, undefined);
});
