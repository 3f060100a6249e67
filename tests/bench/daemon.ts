/** The built daemon with every part on: what it takes when idle, and while it works off a queue. Linux only. */
import assert from "node:assert/strict";
import { sleep } from "../../src/base/wait.ts";
import { listRuns } from "../../src/lifecycle/queries.ts";
import { submitRun } from "../../src/lifecycle/queue.ts";
import { scratchWorkspace } from "../../src/users/roles.ts";
import { openService } from "../../src/service/service.ts";
import { botSite, calling } from "../telegram/site.ts";
import { write } from "../support/agentcore.ts";
import { startDaemon } from "../support/daemon.ts";

const [TASKS, IDLE_SECONDS] = [Number(Deno.args[0] ?? 500), Number(Deno.args[1] ?? 60)];
const TICKS_A_SECOND = 100;

await using site = botSite({ work: calling("write_file", { path: "note.txt", content: "Hello" }) });
await site.json("schedule", "add", "0 0 29 2 *", "--plan", site.plan([write("a", "a.txt", "a")]), "--yes");
await using daemon = await startDaemon(site);
await site.me.ask("/health", /All is well/);

const proc = (name) => Deno.readTextFileSync(`/proc/${daemon.child.pid}/${name}`);
const megabytes = (field) => Math.round(new RegExp(`${field}:\\s+(\\d+)`).exec(proc("status"))[1] / 1024);
const cpuSeconds = () =>
  proc("stat").split(") ")[1].split(" ").slice(11, 13).reduce((a, b) => +a + +b) / TICKS_A_SECOND;
const memory = () => `${megabytes("VmRSS")} MB resident, ${megabytes("RssAnon")} MB of it not shared`;

async function measureIdle(label) {
  const [cpuBefore, requestsBefore] = [cpuSeconds(), site.model.routes.length];
  await sleep(IDLE_SECONDS * 1000);
  const percent = (cpuSeconds() - cpuBefore) / IDLE_SECONDS * 100;
  const requests = site.model.routes.length - requestsBefore;
  console.log(`${label}: ${memory()}, ${percent.toFixed(2)}% of a core, ${requests} requests to a model server`);
}

await measureIdle(`idle for ${IDLE_SECONDS} s`);

using service = await openService(site.environment);
const startedAt = performance.now();
for (let n = 0; n < TASKS; n++) {
  await submitRun(service, {
    task: `Write note ${n}`,
    cwd: await scratchWorkspace(service),
    mode: "direct",
    yes: true,
  });
}
for (let fifth = 1; fifth <= 5; fifth++) {
  while (await service.store.queue.size() > TASKS * (1 - fifth / 5)) await sleep(100);
  const seconds = (performance.now() - startedAt) / 1000;
  console.log(`${TASKS * fifth / 5} tasks after ${seconds.toFixed(0)} s: ${memory()}`);
}
const done = listRuns(service, { limit: TASKS }).filter(({ status, files }) => status === "done" && files.length === 1);
assert.equal(done.length, TASKS);
console.log(`all are done; the peak was ${megabytes("VmHWM")} MB`);

await measureIdle("idle again");
