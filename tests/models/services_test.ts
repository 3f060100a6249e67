/** What particular services are reported to do, each against a server that does the same. */
import assert from "node:assert/strict";
import { wrapModel } from "../../src/models/wrap_model.ts";
import { Reply } from "../../src/protocol/conversation.ts";
import { fakeAnthropic, fakeOllama, fakeOpenAi } from "../support/fake_models.ts";
import {
  accountOf,
  ask,
  assistant,
  failsWith,
  instantClock,
  READ_FILE,
  result,
  routerFor,
  user,
  workerFor,
} from "./setup.ts";

const READ = { calls: [{ name: "read_file", args: { path: "a" } }] };
const SCHEMA = { type: "object", properties: { hard: { type: "boolean" } } };
const wrapped = (model, account = accountOf()) => wrapModel(model, account, instantClock());
const worker = (server, model, fields) => workerFor(server.env, { models: { worker: { model, ...fields } } });

Deno.test("Claude is not asked to cache a call that nothing follows", async () => {
  await using server = fakeAnthropic(["{}"]);
  await (await workerFor(server.env)).complete(ask({ schema: SCHEMA }));
  assert.doesNotMatch(JSON.stringify(server.requests[0].body), /cache_control/);
});

Deno.test("Claude's reasoning is its effort, where the model has one", async () => {
  await using server = fakeAnthropic(() => "Hi");
  const cases = [
    { id: "sonnet-5-6", reasoning: "high", effort: "high", thinks: true },
    { id: "sonnet-5-6", reasoning: "off", effort: "low", thinks: true },
    { id: "sonnet-4-6", reasoning: "medium", effort: "medium", thinks: true },
    { id: "sonnet-4-6", reasoning: undefined, effort: undefined, thinks: false },
    { id: "haiku-4-5", reasoning: "high", effort: undefined, thinks: false },
  ];
  for (const { id, reasoning, ...expected } of cases) {
    const model = await worker(server, `anthropic/claude-${id}`, { reasoning });
    await model.complete(ask());
    const { output_config, thinking } = server.requests.at(-1).body;
    assert.deepEqual({ effort: output_config?.effort, thinks: model.info.thinks }, expected, id);
    assert.equal(Boolean(thinking), expected.thinks);
  }
});

Deno.test("Claude's refusal to show its reasoning is charged and explained", async () => {
  await using server = fakeAnthropic(["Hi"]);
  const [model, account] = [await worker(server, "anthropic/claude-opus-5-5"), accountOf()];
  const call = wrapped(model, account).complete(ask({ tools: [{ ...READ_FILE, name: "think" }] }));
  await failsWith(call, "unusable", /reasoning_extraction.*findings/);
  assert.ok(account.entries[0].charge.usd > 0);
});

Deno.test("without data retention the default auditor gives way, and a chosen one says why it cannot work", async () => {
  await using server = fakeAnthropic(() => "Fine", { retention: false });
  const auditor = wrapped(await routerFor(server.env).model("auditor"));
  assert.equal((await auditor.complete(ask())).reply.text, "Fine");
  assert.deepEqual([auditor.info.spec, server.requests[0].model], ["anthropic/claude-opus-5-5", "claude-opus-5-5"]);
  const chosen = await worker(server, "anthropic/claude-opus-5-6");
  await failsWith(chosen.complete(ask()), "settings", /needs data retention.*claude-opus-5-5/);
});

Deno.test("OpenAI gets the reasoning that each model takes", async () => {
  await using server = fakeOpenAi(() => "Hi", { models: ["gpt-5.6-luna", "gpt-6-sol"] });
  const cases = [
    { id: "gpt-5.6-luna", tools: [READ_FILE], sent: "none" },
    { id: "gpt-5.6-luna", tools: [], sent: "high" },
    { id: "gpt-6-sol", tools: [READ_FILE], sent: "none" },
    { id: "gpt-4.1-mini", tools: [], sent: undefined },
  ];
  for (const { id, tools, sent } of cases) {
    await (await worker(server, `openai/${id}`, { reasoning: "high" })).complete(ask({ tools }));
    assert.equal(server.requests.at(-1).body.reasoning_effort, sent, id);
  }
});

Deno.test("Gemini gets its signatures back, and a stand-in for a call that has none", async () => {
  await using server = fakeOpenAi(() => READ, { model: "gemini-3.5-flash" });
  const model = wrapped(await workerFor(server.env));
  const reply = Reply.parse(JSON.parse(JSON.stringify((await model.complete(ask({ tools: [READ_FILE] }))).reply)));
  for (const raw of [reply.raw, undefined]) {
    const messages = [user("Go"), assistant({ ...reply, raw }), result(reply.calls[0], "A")];
    await model.complete(ask({ tools: [READ_FILE], messages }));
  }
  assert.deepEqual(
    server.requests.slice(1).map(({ body }) => body.messages[2].tool_calls[0].extra_content.google.thought_signature),
    ["c2lnbmVk", "skip_thought_signature_validator"],
  );
});

Deno.test("Mistral's list of parts is read as thinking and text", async () => {
  await using server = fakeOpenAi([{ thinking: "Six times seven.", text: "The answer is 42." }], {
    model: "magistral",
  });
  let thought = "";
  const onProgress = ({ type, text }) => type === "thinking" && (thought += text);
  const { reply } = await (await workerFor(server.env)).complete(ask({ onProgress }));
  assert.deepEqual([thought, reply.text], ["Six times seven.", "The answer is 42."]);
});

Deno.test("each server's words for an overflow are known, and llama.cpp's window is learnt", async () => {
  const errors = [
    "The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).",
    "This model's maximum prompt length is 131072 but the request contains 200000 tokens.",
    "Please reduce the length of the messages or completion.",
    "The decoder prompt (length 9000) is longer than the maximum model length of 8192.",
  ];
  const llama = { status: 400, error: "too much", fields: { type: "exceed_context_size_error", n_ctx: 4096 } };
  await using server = fakeOpenAi([...errors.map((error) => ({ status: 400, error })), llama], { model: "own" });
  const model = wrapped(await workerFor(server.env));
  for (const _ of [...errors, llama]) await failsWith(model.complete(ask()), "overflow", /too long/);
  assert.deepEqual([model.info.contextWindow, model.info.maxTokens], [4096, 1024]);
});

Deno.test("Ollama thinks as its role says, and never in a short call", async () => {
  await using server = fakeOllama(() => "Hi", { models: [{ name: "thinker", thinking: true }, "plain"] });
  const cases = [
    { name: "thinker", think: undefined },
    { name: "thinker", request: { short: true }, reasoning: "high", think: false },
    { name: "thinker", request: { maxTokens: 250 }, think: false },
    { name: "thinker", reasoning: "off", think: false },
    { name: "thinker", reasoning: "high", think: "high" },
    { name: "plain", reasoning: "high", think: undefined },
  ];
  for (const { name, reasoning, request, think } of cases) {
    const { reply } = await wrapped(await worker(server, `ollama/${name}`, { reasoning })).complete(ask(request));
    assert.deepEqual([reply.text, server.requests.at(-1).body.think], ["Hi", think]);
  }
});

Deno.test("Ollama's MLX runner is asked for a schema in words", async () => {
  await using server = fakeOllama(["{}"], { models: [{ name: "a:4b", mlx: true }] });
  await (await workerFor(server.env)).complete(ask({ schema: SCHEMA }));
  assert.match(server.requests[0].system, /following this schema:\n.*"hard"/);
});
