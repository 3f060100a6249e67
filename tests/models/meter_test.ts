import assert from "node:assert/strict";
import * as fc from "fast-check";
import { wrapModel } from "../../src/models/wrap_model.ts";
import { ModelError } from "../../src/models/model.ts";
import { costUsd, describeModel } from "../../src/models/prices.ts";
import { overestimateTokens } from "../../src/models/tokens.ts";
import { BudgetError } from "../../src/base/errors.ts";
import { accountOf, ask, failsWith, instantClock } from "./setup.ts";

const SONNET = "anthropic/claude-sonnet-5-6";
const infoOf = (model, choice = {}, local = false) =>
  describeModel({ model, ...choice }, { provider: "Test", local, contextWindow: 200_000 });
const usageOf = (counts) => ({ input: 0, output: 0, cacheRead: 0, cacheWrite: 0, ...counts });
const said = (text, counts) => ({ reply: { text, calls: [] }, usage: counts && usageOf(counts) });

function metered(answer, { info = infoOf(SONNET), cap } = {}) {
  const [account, clock] = [accountOf(cap), instantClock()];
  const model = wrapModel({ info, complete: (request) => Promise.try(answer, request, clock) }, account, clock);
  return { model, entries: account.entries, clock };
}

Deno.test("each token is priced once, at its own rate", () => {
  const usage = { input: 1_000, output: 100, cacheRead: 10_000, cacheWrite: 2_000 };
  assert.equal(costUsd(infoOf(SONNET), usage), 0.009);
  assert.equal(costUsd(infoOf(SONNET, { price: { input: 1, output: 5 } }), usage), 0.014);
});

Deno.test("a long prompt raises the whole call's rates, cached tokens counted", () => {
  const haiku = infoOf("anthropic/claude-haiku-5-5");
  assert.equal(costUsd(haiku, usageOf({ input: 100_000, output: 2_000 })), 0.011);
  assert.equal(costUsd(haiku, usageOf({ input: 50_000, cacheRead: 100_000, output: 2_000 })), 0.035);
});

Deno.test("a dated id has its model's price, and a lookalike does not", () => {
  assert.equal(infoOf("anthropic/claude-haiku-4-5-20251001").price.input, 1);
  assert.equal(infoOf("openai/gpt-4.1-mini-2025-04-14").price.input, 0.4);
  assert.ok(infoOf("openai/gpt-5-pro").priceEstimated);
});

Deno.test("the output limit leaves most of a small window to the prompt", () => {
  assert.equal(infoOf(SONNET).maxTokens, 16_000);
  assert.equal(infoOf(SONNET, { context_window: 8_192 }).maxTokens, 2_048);
  assert.equal(infoOf(SONNET, { max_tokens: 64_000 }).maxTokens, 64_000);
  assert.equal(infoOf(SONNET, { context_window: 8_192, max_tokens: 64_000 }).maxTokens, 4_096);
});

Deno.test("a call at its worst stays under any cap, or is never made", async () => {
  await fc.assert(
    fc.asyncProperty(fc.integer({ min: 0, max: 250_000 }), async (microUsd) => {
      const cap = microUsd / 1e6;
      const worst = (request) => said("Hi", { cacheWrite: overestimateTokens(request), output: request.maxTokens });
      const { model, entries } = metered(worst, { cap });
      const inputUsd = overestimateTokens(ask()) * 2.5e-6;
      if (cap < inputUsd + 0.02) return await assert.rejects(model.complete(ask()), BudgetError);
      const { usage } = await model.complete(ask());
      assert.ok(entries[0].charge.usd <= cap + 1e-12);
      assert.ok(Math.abs(usage.output - Math.min(16_000, (cap - inputUsd) / 1e-5)) <= 1);
    }),
    { seed: 1 },
  );
});

Deno.test("a caller's own small limit is kept", async () => {
  const { model } = metered(({ maxTokens }) => said(`${maxTokens}`), { cap: 0.005 });
  assert.equal((await model.complete(ask({ maxTokens: 50 }))).reply.text, "50");
});

Deno.test("an unknown price or usage is estimated high and marked", async () => {
  const unpriced = metered(() => said("Hi", { input: 1_000, output: 100 }), { info: infoOf("openai/new") });
  await unpriced.model.complete(ask());
  assert.deepEqual([unpriced.entries[0].charge.usd, unpriced.entries[0].charge.estimated], [0.015, true]);

  const uncounted = metered(() => said("word ".repeat(100)));
  await uncounted.model.complete(ask());
  const [{ charge, reserved }] = uncounted.entries;
  assert.ok(charge.estimated && charge.usage.output > 100 && charge.usd > 0.001 && charge.usd <= reserved);
});

Deno.test("an aborted call pays for the time in which it may have been thinking", async () => {
  for (const [ms, output] of [[10_000, 2_000], [3_600_000, 16_000]]) {
    const { model, entries } = metered((_request, clock) => {
      clock.time += ms;
      throw new Error("Stopped");
    });
    await assert.rejects(model.complete(ask()), /Stopped/);
    assert.equal(entries[0].charge.usage.output, output);
  }
});

Deno.test("an abort while waiting for money costs nothing", async () => {
  const controller = new AbortController();
  const { model, entries } = metered(() => assert.fail("The model was called"));
  const call = model.complete(ask({ signal: controller.signal }));
  controller.abort(new Error("Stopped"));
  await assert.rejects(call, /Stopped/);
  assert.ok(entries[0].released);
});

Deno.test("an empty reply fails and is still paid for", async () => {
  const { model, entries } = metered(() => said(" \n", { input: 1_000 }));
  await failsWith(model.complete(ask()), "empty", /empty reply/);
  assert.deepEqual(entries.map(({ charge }) => charge.usd), [0.002]);
});

Deno.test("a local model works with no money left, and its tokens are recorded", async () => {
  const { model, entries } = metered(() => said("Hi", { input: 9, output: 2 }), {
    info: infoOf("ollama/a", {}, true),
    cap: 0,
  });
  await model.complete(ask());
  assert.deepEqual(entries, [{
    reserved: 0,
    charge: { usd: 0, usage: usageOf({ input: 9, output: 2 }), estimated: false },
  }]);
});

Deno.test("retries are few, shown, capped, and only for what waiting can cure", async () => {
  const cases = [
    ["transient", {}, 0, [500, 1_500, 4_500]],
    ["transient", { retryAfterMs: 86_400_000 }, 0, [60_000, 60_000, 60_000]],
    ["transient", {}, 600_000, []],
    ...["settings", "overflow", "unusable"].map((failure) => [failure, {}, 0, []]),
  ];
  for (const [failure, options, takesMs, delays] of cases) {
    const { model, clock, entries } = metered((_request, clock) => {
      clock.time += takesMs;
      throw new ModelError(failure, "No luck", options);
    });
    const shown = [];
    await failsWith(model.complete(ask({ onProgress: (progress) => shown.push(progress) })), failure, /No luck/);
    assert.deepEqual(clock.slept, delays);
    assert.deepEqual(shown, delays.map((delayMs) => ({ type: "retry", reason: "No luck", delayMs })));
    assert.equal(entries.length, delays.length + 1);
  }
});
