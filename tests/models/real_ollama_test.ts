/** The protocol against a real server. Any model will do, so nothing here depends on what it says. */
import assert from "node:assert/strict";
import * as z from "zod";
import { probeOllama } from "../../src/models/ollama_host.ts";
import { estimateTokens, overestimateTokens } from "../../src/models/tokens.ts";
import { slow, testNeeding } from "../support/needs.ts";
import { ask, assistant, failsWith, READ_FILE, result, settingsFor, user, workerFor } from "./setup.ts";

const env = { OLLAMA_HOST: Deno.env.get("AGENTCORE_TEST_OLLAMA_HOST") };
const name = Deno.env.get("AGENTCORE_TEST_OLLAMA_MODEL");
const test = testNeeding("AGENTCORE_TEST_OLLAMA_HOST and AGENTCORE_TEST_OLLAMA_MODEL", env.OLLAMA_HOST && name);

const open = () =>
  workerFor(env, { models: { worker: { model: `ollama/${name}`, context_window: 1_024, temperature: 0 } } });
const STORY = [user("Tell a long story about a heron.")];

test("a real Ollama lists the model as local and able to call tools", async () => {
  const { models } = await probeOllama(settingsFor(env));
  const model = models.find((model) => [name, `${name}:latest`].includes(model.name));
  assert.ok(model.tools && model.local && model.parameters > 0 && model.trainedWindow >= 2_048);
});

test("a real Ollama streams, counts tokens and stops at the output limit", async () => {
  let streamed = "";
  const { reply, usage } = await (await open()).complete(
    ask({ messages: STORY, maxTokens: 5, onProgress: ({ text = "" }) => streamed += text }),
  );
  assert.ok(reply.text.length > 0);
  assert.deepEqual([streamed, reply.cutOff, usage.output], [reply.text, true, 5]);
});

slow(test)("a real Ollama puts tools, calls and results in the prompt", async () => {
  const model = await open();
  const call = { id: "call_1", name: "read_file", args: { path: "a.txt" } };
  const turns = [user("Read a.txt"), assistant({ text: "", calls: [call] })];
  const size = async (tools, messages) => (await model.complete(ask({ tools, messages, maxTokens: 1 }))).usage.input;
  const short = await size([READ_FILE], [...turns, result(call, "heron")]);
  assert.ok(await size([READ_FILE], [...turns, result(call, "heron ".repeat(30))]) >= short + 29);
  assert.ok(await size([], [...turns, result(call, "heron")]) <= short - 40);
});

test("a real Ollama enforces a schema, even one with a pattern that its grammar cannot take", async () => {
  const shape = z.object({ verdict: z.enum(["pass", "fail"]).meta({ pattern: "\\w+" }), sure: z.boolean() });
  const { reply } = await (await open()).complete(ask({ schema: z.toJSONSchema(shape), maxTokens: 60 }));
  assert.deepEqual(Object.keys(shape.parse(JSON.parse(reply.text))), ["verdict", "sure"]);
});

test("a real Ollama refuses a prompt that does not fit, instead of cutting it", async () => {
  await failsWith((await open()).complete(ask({ messages: [user("heron ".repeat(2_000))] })), "overflow", /too long/);
});

test("a real Ollama names a missing model", async () => {
  await failsWith((await workerFor(env, { model: "ollama/absent" })).complete(ask()), "settings", /ollama pull absent/);
});

test("a real Ollama's reply can be aborted", async () => {
  const controller = new AbortController();
  const onProgress = ({ type }) => type === "text" && controller.abort(new Error("Stopped"));
  await assert.rejects(
    (await open()).complete(ask({ messages: STORY, signal: controller.signal, onProgress })),
    /Stopped/,
  );
});

slow(test)("a real tokenizer is close to the estimate, and under the high one", async () => {
  const model = await open();
  const texts = [
    "The figures for the second quarter arrived late, so the report was written from memory. ".repeat(6),
    "2026-03-14,EMEA,10432.75\n".repeat(8),
    'for (const row of rows) {\n  totals[row.region] += Number(row["amount"]);\n}\n'.repeat(6),
  ];
  for (const text of texts) {
    const request = ask({ messages: [user(text)], maxTokens: 1 });
    const { usage } = await model.complete(request);
    const ratio = estimateTokens(request) / usage.input;
    assert.ok(ratio > 0.85 && ratio < 1.4 && overestimateTokens(request) > usage.input, `${ratio} for ${text}`);
  }
});

test("a real Ollama's OpenAI-compatible route works too", async () => {
  const { host } = await probeOllama(settingsFor(env));
  const model = await workerFor({ OPENAI_BASE_URL: host, OPENAI_MODEL: name });
  const { reply, usage } = await model.complete(ask({ messages: STORY, maxTokens: 5 }));
  assert.deepEqual([model.info.local, reply.cutOff, usage.output], [true, true, 5]);
});
