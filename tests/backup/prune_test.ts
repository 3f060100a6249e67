import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { bytesOf, describeUsage } from "../../src/backup/usage.ts";
import { DAY_MS } from "../../src/base/time.ts";
import { duration } from "../../src/cli/commands/prune.ts";
import { undoRun } from "../../src/lifecycle/undo.ts";
import { planPrune, prune } from "../../src/service/prune.ts";
import { scratchWorkspace } from "../../src/users/roles.ts";
import { installation, write } from "../support/agentcore.ts";
import { fakeAnthropic } from "../support/fake_models.ts";
import { read, SUM, withJobs } from "../support/jobs.ts";
import { slow } from "../support/needs.ts";
import { byPurpose } from "../support/service.ts";

const noise = (bytes) => Array.from({ length: bytes / 36 }, () => crypto.randomUUID()).join("");

slow()("prune frees old runs, and keeps what jobs, follow-ups, waiting runs and the caps need", async () => {
  await using claude = fakeAnthropic(byPurpose({ work: "Hello.", audit: '{"verdict":"pass","findings":[]}' }));
  const began = Date.now();
  using site = await withJobs({ now: began, servers: [claude], files: { "a.txt": "before" } });
  const { service } = site;
  const folders = ["old", "job"].map((name) => scratchWorkspace(service, name));
  const [oldFolder, jobFolder] = await Promise.all(folders);
  Deno.writeTextFileSync(`${oldFolder}/big.txt`, noise(150_000));
  const old = await site.start([read("r", "big.txt"), write("w", "big.txt", "x", { needs: ["r"] })], {
    cwd: oldFolder,
  });
  const followed = await site.start([write("w", "a.txt", "after")]);
  const waiting = await site.start([write("w", "b.txt", "b")], { yes: false });
  await site.add([{ id: "greet", prompt: "Say hello", tools: [] }], { run: { cwd: jobFolder } });
  const jobRuns = [await site.fire(), await site.fire(), await site.fire()].map(({ run }) => run);
  // The notice of the second has been neither sent nor printed.
  service.store.database.run("UPDATE last_tick SET outbox_id = 0");
  const [first, , third] = service.store.outbox.pending();
  for (const { key } of [first, third]) service.store.outbox.mark(key, { state: "sent" });
  site.setClock(began + 100 * DAY_MS);
  await site.start(SUM, { after: followed.id });

  const spending = () => ["day", "job", "run"].map((by) => service.store.spending({ by }));
  const [spent, snapshotBytes] = [spending(), bytesOf(site.home.join("snapshots"))];
  const plan = planPrune(service, began + 50 * DAY_MS);
  assert.deepEqual([plan.old.map(({ id }) => id), plan.scratchFolders], [[old.id, ...jobRuns.slice(0, 2)], [
    oldFolder,
  ]]);
  assert.ok((await prune(service, plan)).freedBytes > 150_000);

  assert.throws(() => service.store.runs.resolve(old.id), /no run/);
  assert.deepEqual([existsSync(oldFolder), existsSync(jobFolder)], [false, true]);
  assert.ok(bytesOf(site.home.join("snapshots")) < snapshotBytes - 140_000);
  assert.equal(service.store.database.get("SELECT count(*) AS n FROM texts WHERE length(body) > 9999").n, 0);
  assert.ok(spent[1].some(({ key, usd }) => key === "job" && usd > 0));
  assert.deepEqual(spending(), spent);
  assert.deepEqual(service.store.outbox.pending().map(({ run }) => run), [undefined]);
  await undoRun(service, followed.id, {});
  assert.equal(site.workspace.read("a.txt"), "before");
  assert.equal((await site.resume(waiting, { yes: true })).status, "done");
  assert.equal((await site.fire()).status, "done");
  assert.match(describeUsage(site.home.path), /^[\d.]+ [KM]B: database [\d.]+ [KM]B; .*snapshots for undo/);
});

Deno.test("prune shows what it would delete, and deletes only with --yes when nobody can be asked", async () => {
  using site = installation();
  const { id } = await site.json("run", "--plan", site.plan(SUM), "--yes");
  for (const bad of ["6m", "soon", "-1d", "90"]) assert.throws(() => duration(bad), /must be|months/);
  assert.deepEqual(["1y", "6 months", "2w"].map((text) => duration(text) / DAY_MS), [365, 180, 14]);
  const asked = await site.run("prune", "--older-than", "0s");
  assert.equal(asked.code, 2);
  assert.match(asked.out, new RegExp(`1 run, [^]*${id}`));
  assert.deepEqual((await site.json("prune", "--older-than", "0s", "--yes")).runs, [id]);
  assert.equal((await site.run("show", id)).code, 2);
});
