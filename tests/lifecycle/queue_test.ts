import assert from "node:assert/strict";
import { queuedRuns, submitAnswer, submitResume, submitRun, workOn } from "../../src/lifecycle/queue.ts";
import { readPlan } from "../../src/lifecycle/start.ts";
import { keys } from "../../src/protocol/keys.ts";
import { write } from "../support/agentcore.ts";
import { inProcess } from "../support/service.ts";

async function submit({ service, workspace }, nodes, flags) {
  const plan = await readPlan(service, JSON.stringify({ nodes }), "plan");
  return submitRun(service, { plan, cwd: workspace.path, yes: true, ...flags });
}

const workOnNext = async ({ service }, watch = {}) => workOn(service, (await queuedRuns(service, 1))[0], watch);

Deno.test("however a dry run comes to be queued, it does not start until it is approved", async () => {
  using site = await inProcess();
  const id = await submit(site, [write("a", "a.txt", "a")], { dryRun: true });
  site.service.store.database.run("UPDATE runs SET owner = 'dead'");
  assert.equal((await workOnNext(site)).status, "planned");
  await assert.rejects(submitResume(site.service, id), /Approve its plan/);
  for (const resume of [undefined, { budget: 1 }]) {
    await site.service.store.queue.add(id, resume);
    assert.equal((await workOnNext(site)).status, "planned");
  }
  assert.ok(!site.workspace.has("a.txt"));
  await submitAnswer(site.service, id, keys.planApproval(), { decision: "approve" });
  assert.equal((await workOnNext(site)).status, "done");
});

Deno.test("answering a terminal's run does not hand it to the daemon", async () => {
  using site = await inProcess();
  const onEntry = ({ type, run, id }) =>
    type === "approval.requested" && submitAnswer(site.service, run, id, { decision: "approve" });
  const { status } = await site.start([write("a", "a.txt", "a")], { yes: false }, { attended: true, onEntry });
  assert.deepEqual([status, await queuedRuns(site.service, 1)], ["done", []]);
});

Deno.test("a run whose process keeps dying leaves the queue, and one resume is one resume", async () => {
  using site = await inProcess();
  const { service } = site;
  const id = await submit(site, [write("a", "a.txt", "a")]);
  for (let deaths = 0; deaths < 5; deaths++) {
    await service.store.journal.append(id, { type: "run.resumed", from: "interrupted" });
    service.store.database.run("UPDATE runs SET owner = 'dead'");
    assert.equal((await queuedRuns(service, 1)).length, 1);
  }
  await assert.rejects(workOnNext(site), /died 5 times in a row/);
  assert.deepEqual(await queuedRuns(service, 1), []);

  await submitResume(service, id);
  assert.equal((await workOnNext(site, { signal: AbortSignal.abort() })).status, "interrupted");
  assert.deepEqual((await queuedRuns(service, 1)).map(({ resume }) => resume), [undefined]);
  assert.equal((await workOnNext(site)).status, "done");
});
