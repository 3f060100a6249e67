import assert from "node:assert/strict";
import { resumeRun } from "../../src/lifecycle/control.ts";
import { resolveRun, viewRun } from "../../src/lifecycle/queries.ts";
import { replayRun } from "../../src/service/replay.ts";
import { openService } from "../../src/service/service.ts";
import { startRun } from "../../src/lifecycle/start.ts";
import { call, statuses, write } from "../support/agentcore.ts";
import { fakeAnthropic, fakeOllama } from "../support/fake_models.ts";
import { SLOW } from "../support/needs.ts";
import { inProcess, lastText, UNATTENDED } from "../support/service.ts";
import { answerCards, assertStoryEnded, seeded, story } from "../support/story.ts";

/** Runs the story in a service that stores `events` events and then nothing more, as if its process had died. */
async function dieAfter(events, site, request) {
  using doomed = await openService(site.environment);
  const { journal, runs } = doomed.store;
  const [append, release] = [journal.append.bind(journal), runs.release.bind(runs)];
  let left = events;
  journal.append = (...args) => left-- > 0 ? append(...args) : Promise.reject(new Error("dead"));
  runs.release = (...args) => left < 0 || release(...args);
  const work = async () => {
    let view = await startRun(doomed, { cwd: site.workspace.path, task: "go", ...request }, UNATTENDED);
    while (view.status === "waiting") {
      await answerCards(site, view);
      view = await resumeRun(doomed, view.id, {}, UNATTENDED);
    }
  };
  await work().catch((error) => assert.equal(error.message, "dead"));
  return left < 0;
}

Deno.test("a run that dies after any of its events ends as the unbroken one does", async () => {
  const { script, files, request } = story((path) => ({
    name: "edit_file",
    args: { path, old: "end", new: "x\nend" },
  }));
  const random = seeded(3);
  await using claude = fakeAnthropic(script);
  let [events, died] = [0, true];
  for (; died; events += SLOW ? 1 : 7) {
    claude.requests.length = 0;
    // The seed varies how the branches interleave.
    using site = await inProcess({ files, servers: [claude], env: { AGENTCORE_PARALLEL: random() < 0.3 ? "1" : "8" } });
    died = await dieAfter(events, site, request);

    let run = site.result(viewRun(site.service, resolveRun(site.service, "last")));
    for (let legs = 0; run.status !== "done" && legs < 6; legs++) {
      await answerCards(site, run.view);
      run = await site.resume(run);
    }
    assertStoryEnded(site, run, `died after ${events} events`);
    assert.ok(claude.requests.length <= 8 + Number(died), "only a call that was in flight is made again");
    assert.equal((await replayRun(site.service, await site.entries(run))).divergence, undefined);
  }
  assert.ok(events > 60, `the story had only ${events} events`);
});

Deno.test("resuming after a failure reruns the failed node and what it held up, and nothing else", async () => {
  using site = await inProcess();
  const run = await site.start([
    write("a", "a", "a"),
    { id: "b", tool: "read_file", args: { path: "late" } },
    write("c", "c", "{{b}}"),
  ]);
  assert.equal((await site.resume(run)).status, "failed");
  site.workspace.write("late", "here");
  const resumed = await site.resume(run);
  assert.deepEqual([statuses(resumed), site.workspace.read("c")], [{ a: "done", b: "done", c: "done" }, "here"]);
  assert.deepEqual((await site.entries(run, "tool.started")).map(({ node }) => node).sort(), ["a", "b", "b", "b", "c"]);
  assert.deepEqual(resumed.files.map(({ path }) => path), ["a", "c"], "the user's file is not the run's");
  assert.equal((await replayRun(site.service, await site.entries(run))).divergence, undefined);
});

Deno.test("a prompt node goes on in the middle of its conversation, after a fault or a limit", async () => {
  const step = (n) => ({ thinking: "hm", ...call("calculate", { expression: `${n} + 0` }) });
  await using claude = fakeAnthropic([step(1), { status: 400 }, step(2), step(3), "So far 3.", "the end"]);
  using site = await inProcess({ servers: [claude] });
  const run = await site.start("count", { audit: false, maxSteps: 2, model: "anthropic/claude-sonnet-5-6" });
  assert.match((await site.resume(run)).error, /2 steps/);
  assert.equal((await site.resume(run)).answer, "the end");
  assert.deepEqual(claude.requests.at(-1).messages.filter(({ role }) => role === "tool").map(({ text }) => text), [
    "1",
    "2",
    "3",
  ]);
});

Deno.test("a resumed run passes on the real data, though its journal is redacted", async () => {
  const key = "sk-ant-api03-abcdefghijklmnopqrstuvwxyz0123456789";
  using site = await inProcess({ files: { in: key } });
  const run = await site.start([
    { id: "r", tool: "read_file", args: { path: "in" } },
    write("w", "out", "{{r}}", { risk: "high" }),
  ]);
  assert.match(run.waiting_for[0].card.args.content, /^\[redacted:/);
  await answerCards(site, run.view);
  await site.resume(run);
  assert.equal(site.workspace.read("out"), key);
});

Deno.test("two resumes cannot both own a run", async () => {
  const release = Promise.withResolvers();
  await using ollama = fakeOllama((request) => release.promise.then(() => lastText(request)));
  using site = await inProcess({ servers: [ollama] });
  const run = await site.start([{ id: "a", prompt: "hi", tools: [] }], { dryRun: true, audit: false });
  const first = site.resume(run);
  await assert.rejects(site.resume(run), /running in another process/);
  release.resolve();
  assert.deepEqual([(await first).answer, ollama.requests.length], ["hi", 1]);
});
