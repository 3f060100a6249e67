import assert from "node:assert/strict";
import { eventually, installation, statuses } from "../support/agentcore.ts";
import { fakeAnthropic } from "../support/fake_models.ts";
import { slow } from "../support/needs.ts";

const SONNET = ["--model", "anthropic/claude-sonnet-5-6", "--no-audit"];
const EIGHT = Array.from({ length: 8 }, (_, n) => ({ id: `n${n}`, prompt: `Write part ${n}`, tools: [] }));

/** Every reply is as dear as its request allows. `billed` is what the provider would charge, counted on its side. */
function spendthrift() {
  const server = fakeAnthropic((request) => ({ text: "part", usage: { input: 100, output: request.maxTokens } }));
  return {
    ...server,
    billed: () => server.requests.reduce((sum, { maxTokens }) => sum + (100 * 2 + maxTokens * 10) / 1e6, 0),
  };
}

slow()("a budget that is too small for one call says so, and suggests a total that is enough", async () => {
  await using claude = spendthrift();
  using site = installation({ servers: [claude] });
  const plan = site.plan([{ id: "say", prompt: "Say it", tools: [] }]);
  const { error } = await site.json("run", "--plan", plan, ...SONNET, "--budget", "0.001");
  const [, total] = /is too small: .* --budget ([\d.]+)`/.exec(error);
  assert.equal((await site.json("resume", "last", "--budget", total)).status, "done");
});

slow()("eight parallel nodes cannot pass the run's cap, and a resume pays only for the rest", async () => {
  await using claude = spendthrift();
  using site = installation({ servers: [claude] });
  const run = await site.json("run", "--plan", site.plan(EIGHT), ...SONNET, "--budget", "0.40");
  assert.deepEqual([run.code, run.status], [4, "budget"]);
  assert.ok(claude.billed() <= 0.4 && claude.billed() > 0.35, `billed ${claude.billed()}`);
  assert.ok(Math.abs(run.cost_usd - claude.billed()) < 1e-9);
  assert.match(run.error, /resume \w+ --budget/);

  assert.equal((await site.json("resume", "last")).code, 4, "a restart does not reset the cap");
  const resumed = await site.json("resume", "last", "--budget", "5");
  assert.deepEqual([resumed.code, new Set(Object.values(statuses(resumed))), claude.requests.length], [
    0,
    new Set(["done"]),
    8,
  ]);

  const [json, table, csv] = await Promise.all([
    site.json("cost", "--by", "model"),
    site.run("cost", "--since", "today"),
    site.run("cost", "--by", "stage", "--csv"),
  ]);
  assert.deepEqual([json.total_usd, json.rows[0].key, json.rows[0].calls], [
    resumed.cost_usd,
    "anthropic/claude-sonnet-5-6",
    8,
  ]);
  assert.match(table.out, /DAY +COST[^]*█{20}\nTotal +\$1\.\d\d/);
  assert.match(csv.out, /^stage,usd,calls,.*\nexecute,1\.\d+,8,800,/);
});

Deno.test("four processes together cannot pass the day's cap", async () => {
  await using claude = spendthrift();
  using site = installation({ servers: [claude], home: { "config.yaml": "budget: { per_day: 0.7 }" } });
  const plan = site.plan(EIGHT);
  const runs = await Promise.all([1, 2, 3, 4].map(() => site.json("run", "--plan", plan, ...SONNET)));
  assert.deepEqual(runs.map(({ code }) => code), [4, 4, 4, 4]);
  assert.ok(claude.billed() <= 0.7 && claude.billed() > 0.6, `billed ${claude.billed()}`);
});

Deno.test("a call whose process is killed is charged all that it reserved", async () => {
  await using claude = fakeAnthropic([{ text: "and so", ending: "stall" }]);
  using site = installation({ servers: [claude] });
  const { child, finished } = site.start(["run", "talk", ...SONNET]);
  await eventually(() => claude.requests.length === 1);
  child.kill("SIGKILL");
  await finished;
  const run = await site.json("show", "last");
  assert.equal(run.status, "interrupted");
  assert.ok(run.cost_usd > 16_000 * 10 / 1e6);
});
