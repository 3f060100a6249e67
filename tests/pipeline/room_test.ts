import assert from "node:assert/strict";
import { sleep } from "../../src/base/wait.ts";
import { Repetition } from "../../src/pipeline/execute/loop/repetition.ts";
import { replayRun } from "../../src/service/replay.ts";
import { call } from "../support/agentcore.ts";
import { fakeAnthropic, fakeOllama } from "../support/fake_models.ts";
import { isSummary } from "../support/long_job.ts";
import { slow } from "../support/needs.ts";
import { inProcess, lastText } from "../support/service.ts";

const DIRECT = { mode: "direct", audit: false };
const SONNET = { ...DIRECT, model: "anthropic/claude-sonnet-5-6" };

/** Adds up numbers for `turns` turns, and reports when it is told to. */
function counting(turns) {
  return (request) => {
    const done = request.messages.filter(({ role }) => role === "tool").length;
    if (/Call no more tools/.test(lastText(request))) return `I did ${done}.`;
    return done === turns ? "All done." : { thinking: "hm", ...call("calculate", { expression: `${done} + 1` }) };
  };
}

async function assertReplays(site, run) {
  assert.equal((await replayRun(site.service, await site.entries(run))).divergence, undefined);
}

slow()("by default a job goes past 50 turns", async () => {
  await using ollama = fakeOllama(counting(52));
  using site = await inProcess({ servers: [ollama] });
  assert.equal((await site.start("count", DIRECT)).answer, "All done.");
});

slow()("resume takes new limits, which leave the past as it was", async () => {
  await using claude = fakeAnthropic(counting(7));
  using site = await inProcess({ servers: [claude] });
  const run = await site.start("count", { ...SONNET, maxSteps: 2 });
  assert.deepEqual([run.status, run.answer], ["failed", "I did 2."]);
  const second = await site.resume(run, { maxSteps: 50, maxToolCalls: 3 });
  assert.match(second.error, /3 tool calls/);
  assert.equal((await site.resume(run, { maxToolCalls: 50 })).answer, "All done.");
  await assertReplays(site, run);
});

Deno.test("a person is shown the report at a limit, and may let the work go on or stop it", async () => {
  await using claude = fakeAnthropic(counting(5));
  using site = await inProcess({ servers: [claude] });
  const patient = site.person();
  const run = await site.start("count", { ...SONNET, maxSteps: 2 }, patient);
  assert.deepEqual([run.answer, patient.cards.map(({ report }) => report)], ["All done.", ["I did 2.", "I did 4."]]);
  await assertReplays(site, run);

  const stopped = await site.start("count", { ...DIRECT, maxSteps: 2 }, site.person(() => ({ decision: "skip" })));
  assert.deepEqual([stopped.status, stopped.answer], ["failed", "I did 2."]);
  assert.deepEqual(await site.entries(stopped, "retry.decided"), []);
});

Deno.test("at the budget, what is left pays for a report", async () => {
  await using claude = fakeAnthropic((request) =>
    isSummary(request) ? "I have read the file." : call("read_file", { path: "big" })
  );
  using site = await inProcess({ servers: [claude], files: { big: "1234567 ".repeat(5000) } });
  const run = await site.start("read", { ...SONNET, budget: 0.15 });
  assert.deepEqual([run.status, run.answer], ["budget", "I have read the file."]);
  assert.ok(run.cost_usd <= 0.15);
  await assertReplays(site, run);
});

Deno.test("the time limit is for each call, and not for their sum", async () => {
  let now = Date.now();
  const script = counting(3);
  await using ollama = fakeOllama((request) => (now += 400_000, script(request)));
  using site = await inProcess({ servers: [ollama], clock: { now: () => now, sleep } });
  assert.equal((await site.start("count", DIRECT)).answer, "All done.");
});

Deno.test("the guard stops only a loop in which nothing is new", () => {
  const stopsAt = (calls, ms = 5) => {
    const guard = new Repetition();
    return calls.findIndex(([command, output]) =>
      guard.observe({ name: "shell", args: { command } }, { output, error: "Exit status 1", ms }, true).stop
    );
  };
  const times = (length, make) => Array.from({ length }, (_, n) => make(n));
  assert.equal(stopsAt(times(20, (n) => [`grep word${n}`, ""])), -1);
  assert.equal(stopsAt(times(20, (n) => ["pytest", `${20 - n} failed`])), -1);
  assert.equal(stopsAt(times(20, (n) => n % 2 ? ["pytest", "1 failed"] : [`sed -i s/a/${n}/ f`, ""])), -1);
  assert.equal(stopsAt(times(20, () => ["pytest", "1 failed"])), 2);
  assert.equal(stopsAt(times(20, (n) => [`ls ${n % 3}`, ""])), 8);
  assert.equal(stopsAt(times(20, () => ["sleep 5; curl localhost", ""]), 5000), 9);
});

Deno.test("a source file of 700 lines is shown whole, unless the window is too small for it", async () => {
  const source = Array.from({ length: 700 }, (_, n) => `    total = total + price_of(items[${n}])`).join("\n");
  for (const [window, whole] of [[32_768, true], [8192, false]]) {
    await using ollama = fakeOllama([call("read_file", { path: "a.txt" }), "ok"], {
      models: [{ name: "m:8b", window }],
    });
    using site = await inProcess({ servers: [ollama], files: { "a.txt": source } });
    await site.start("look", DIRECT);
    assert.equal(lastText(ollama.requests[1]).includes(source), whole);
  }
});

Deno.test("an empty last turn does not fail finished work, but is no answer to a question", async () => {
  await using ollama = fakeOllama([call("write_file", { path: "a", content: "a" }), "", call("list_files", {}), ""]);
  using site = await inProcess({ servers: [ollama] });
  const run = await site.start("make a", DIRECT);
  assert.deepEqual([run.status, run.files.length], ["done", 1]);
  await assertReplays(site, run);
  assert.match((await site.start("what is here?", DIRECT)).error, /empty reply/);
});
