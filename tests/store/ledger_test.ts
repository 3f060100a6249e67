import assert from "node:assert/strict";
import { BudgetError } from "../../src/base/errors.ts";
import { sleep } from "../../src/base/wait.ts";
import { openStore } from "../../src/store/store.ts";
import { tempFolder } from "../support/temp.ts";

const signal = new AbortController().signal;
const usage = { input: 10, output: 5, cacheRead: 3, cacheWrite: 2 };
const spend = (reservation, usd) => reservation.settle({ usd, usage, estimated: false });

async function open(home, clock = { now: Date.now, sleep }) {
  const store = await openStore(home.path, { value: (json) => json }, clock);
  async function reserver(run, caps) {
    await store.runs.create(run, [{ event: { type: "run.started", user: "u", family: run, request: { cwd: "/" } } }]);
    const account = store.ledger.account({ run, user: "u", stage: "execute" }, {
      runs: [{ run, usd: 100 }],
      dayUsd: 100,
      monthUsd: 100,
      holdBackUsd: 0,
      ...caps,
    });
    return (maxUsd, minUsd = maxUsd) => account.reserve({ model: "m", minUsd, maxUsd }, signal);
  }
  return { ...store, reserver, [Symbol.dispose]: store.close };
}

Deno.test("a reservation is lowered to fit, and refused below its minimum with the audit's share held back", async () => {
  using home = tempFolder();
  using store = await open(home);
  const reserve = await store.reserver("r", { runs: [{ run: "r", usd: 1 }], holdBackUsd: 0.25 });
  const first = await reserve(2, 0.5);
  assert.equal(first.usd, 0.75);
  await spend(first, 0.5);
  await assert.rejects(
    reserve(2, 0.5),
    (error) => error instanceof BudgetError && /\$0\.50 is spent, \$0\.25 is held back/.test(error.message),
  );
  await spend(await reserve(0), 0);
  assert.deepEqual([store.runs.view("r").costUsd, store.runs.view("r").modelCalls], [0.5, 2]);
});

Deno.test("a call that only other reservations block waits for them", async () => {
  using home = tempFolder();
  const waited = Promise.withResolvers();
  using store = await open(home, { now: Date.now, sleep: () => (waited.resolve(), sleep(1)) });
  const first = await (await store.reserver("a", { dayUsd: 1 }))(0.8);
  const second = (await store.reserver("b", { dayUsd: 1 }))(0.8);
  await waited.promise;
  await spend(first, 0.1);
  assert.equal((await second).usd, 0.8);
});

Deno.test("the day's and the month's caps turn with the calendar", async () => {
  using home = tempFolder();
  let now = new Date(2027, 0, 30, 23, 59);
  using store = await open(home, { now: () => now.getTime(), sleep });
  const reserve = await store.reserver("r", { dayUsd: 1, monthUsd: 1.5 });
  await spend(await reserve(1), 1);
  await assert.rejects(reserve(0.1), /Today's budget.*per_day/);
  now = new Date(2027, 0, 31, 0, 1);
  await assert.rejects(reserve(0.6), /month's budget.*per_month/);
  now = new Date(2027, 1, 1);
  await spend(await reserve(1), 0.25);
  const row = { calls: 1, input_tokens: 12, cached_tokens: 3, output_tokens: 5, estimated: false };
  assert.deepEqual(store.spending({ by: "day" }), [{ key: "2027-01-30", usd: 1, ...row }, {
    key: "2027-02-01",
    usd: 0.25,
    ...row,
  }]);
  for (const since of [new Date(2027, 0, 31), new Date(2027, 0, 31, 5)]) {
    assert.deepEqual(store.spending({ by: "model", sinceMs: since.getTime() }), [{ key: "m", usd: 0.25, ...row }]);
  }
});

Deno.test("a reservation whose owner is gone is charged in full, once, and its run is interrupted", async () => {
  using home = tempFolder();
  using survivor = await open(home);
  {
    using dying = await open(home);
    await (await dying.reserver("r"))(0.4);
    assert.deepEqual([survivor.runs.view("r").status, survivor.runs.acquire("r")], ["running", false]);
  }
  for (const _ of [1, 2]) {
    assert.deepEqual(survivor.spending({ by: "run" }).map(({ usd, estimated }) => [usd, estimated]), [[0.4, true]]);
  }
  assert.deepEqual(survivor.runs.list({ limit: 5 }).map(({ status, cost_usd }) => [status, cost_usd]), [[
    "interrupted",
    0.4,
  ]]);
  assert.ok(survivor.runs.acquire("r"));
});
