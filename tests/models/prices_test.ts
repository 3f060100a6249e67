import assert from "node:assert/strict";
import { waitForUpdate } from "@pydantic/genai-prices";
import { wrapModel } from "../../src/models/wrap_model.ts";
import { deadUrl, fakeOpenAi } from "../support/fake_models.ts";
import { accountOf, ask, instantClock, workerFor } from "./setup.ts";

/** Opening a model that is named contacts no server. */
async function infoOf(model, fields) {
  return (await workerFor({}, { models: { worker: { model, base_url: deadUrl(), ...fields } } })).info;
}

Deno.test("behind a keyless gateway, a hosted model is remote and has its vendor's price", async () => {
  const inputPrices = {
    "anthropic/claude-opus-5-6": 4,
    "anthropic/claude-opus-4-1-20250805": 15,
    "openai/claude-opus-5-6": 4,
    "openai/anthropic/claude-opus-5.6": 4,
    "openai/anthropic/claude-opus-4.1": 15,
    "openai/us.anthropic.claude-opus-4-1-20250805-v1:0": 15,
    "openai/gpt-4o": 2.5,
    "openai/gpt-4o-2024-05-13": 5,
    "openai/azure/GPT-4o": 2.5,
    "openai/o1-pro": 150,
    "openai/gemini/gemini-2.5-pro": 1.25,
    "openai/grok-4": 3,
    "openai/my-claude": 10,
  };
  for (const [spec, input] of Object.entries(inputPrices)) {
    const { local, price } = await infoOf(spec);
    assert.deepEqual({ spec, local, input: price.input }, { spec, local: false, input });
    assert.equal((await infoOf(spec, { local: true })).price.input, 0);
  }
});

Deno.test("an open model on loopback is local and free, also when it is named after a hosted one", async () => {
  const ids = "gpt-oss-20b openai/gpt-oss-120b gpt2 gpt4all-j llama3.3 gemma4 deepseek-r1 mistral-small marco-o1 " +
    "Qwen3-14B-Claude-4.5-Opus-Distill whisper-1 my-model";
  for (const id of ids.split(" ")) {
    const { local, price } = await infoOf(`openai/${id}`);
    assert.deepEqual({ id, local, price }, { id, local: true, price: { input: 0, output: 0 } });
  }
});

Deno.test("no model of OpenAI, Anthropic or OpenRouter is priced below the catalog", async () => {
  const homes = { openai: undefined, anthropic: undefined, openrouter: "https://openrouter.ai/api/v1" };
  let dear = 0;
  for (const { id: provider, models } of (await waitForUpdate()).filter(({ id }) => id in homes)) {
    for (const { id, prices } of models.filter(({ prices }) => prices.input_mtok > 10 || prices.output_mtok > 50)) {
      const env = { OPENAI_API_KEY: "unused", ANTHROPIC_API_KEY: "unused", OPENAI_BASE_URL: homes[provider] };
      const { price } =
        (await workerFor(env, { model: `${provider === "anthropic" ? provider : "openai"}/${id}` })).info;
      assert.ok(price.input >= prices.input_mtok && price.output >= prices.output_mtok, `${provider} ${id}`);
      dear++;
    }
  }
  assert.ok(dear > 20);
});

Deno.test("what a provider says that it charged is what is recorded", async () => {
  const cases = [
    [{ cost: 0.25 }, 0.25],
    [{ cost: 0 }, 0],
    [{ cost: { total_cost: 0.5 } }, 0.5],
    [{ cost_in_usd_ticks: 3e9 }, 0.3],
    [{ cost: 0.25, is_byok: true, cost_details: { upstream_inference_cost: 1 } }, 1.25],
    [{ cost: 0.25, is_byok: false, cost_details: { upstream_inference_cost: 0.25 } }, 0.25],
    [{ cost: -1 }, 0.002],
    [{ cost: "free" }, 0.002],
  ];
  await using server = fakeOpenAi(
    cases.map(([charge]) => ({ text: "Hi", charge, usage: { input: 1000, output: 1000 } })),
  );
  const account = accountOf();
  const model = wrapModel(await workerFor(server.env), account, instantClock());
  for (const _ of cases) await model.complete(ask());
  assert.deepEqual(account.entries.map(({ charge }) => charge.usd), cases.map(([, usd]) => usd));
});
