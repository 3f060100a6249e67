import assert from "node:assert/strict";
import { anthropicApi } from "../../src/agents/gateway/anthropic.ts";
import { targetFor } from "../../src/agents/gateway/providers.ts";
import { startServer } from "../sandbox/egress/loopback.ts";
import { testOn } from "../sandbox/fixture.ts";
import { deadUrl, fakeAnthropic, fakeOpenAi } from "../support/fake_models.ts";
import { PNG } from "../support/media.ts";
import { hasBubblewrap, slow, testNeeding } from "../support/needs.ts";
import { agentFolder, agentSite } from "./fixture.ts";

const test = testOn.bubblewrap;
const declaring = (...domains) => agentFolder({ permissions: { network: domains.map((domain) => ({ domain })) } });
const python = (value) => `json.loads(${JSON.stringify(JSON.stringify(value))})`;
const HELLO = [{ role: "user", content: "Hello" }];

function claudeCall(body, { key = 'os.environ["ANTHROPIC_API_KEY"]', path = "/v1/messages", headers = "" } = {}) {
  const whole = { model: "claude-sonnet-4-6", max_tokens: 100, messages: HELLO, ...body };
  return `get(os.environ["ANTHROPIC_BASE_URL"] + "${path}", ${
    python(whole)
  }, authorization="Bearer " + ${key}${headers})`;
}

function openAiCall(body) {
  const whole = python({ model: "gpt-4.1-mini", messages: HELLO, ...body });
  return `get(os.environ["OPENAI_BASE_URL"] + "/chat/completions", ${whole}, authorization="Bearer " + os.environ["OPENAI_API_KEY"])`;
}

const charges = async (site, run) =>
  (await site.entries(run, "model.charged")).map(({ usd, estimated }) => [+usd.toFixed(8), estimated]);

slow(test)("calls to Claude get the key, and are charged by their counts, streamed or not", async () => {
  const usage = { input: 1000, output: 100, cacheRead: 2000, cacheWrite: 400 };
  await using claude = fakeAnthropic([{ text: "Whole", usage }, { text: "Streamed", usage }, {
    text: "Cut",
    ending: "error",
  }]);
  using site = await agentSite({ servers: [claude] });
  using agent = declaring("api.anthropic.com");
  const run = await site.talk(agent, [
    claudeCall({ cache_control: { type: "ephemeral", ttl: "1h" } }, { headers: ', anthropic_beta="fast-mode"' }),
    claudeCall({ stream: true }),
    claudeCall({ stream: true, max_tokens: 64_000 }),
  ]);
  assert.match(run.answers[0], /^200 \{.*"text":"Whole"/);
  assert.match(run.answers[1], /^200 event: message_start[^]*Streamed[^]*message_stop"\}\n\n$/);
  assert.deepEqual([claude.requests[0].body.cache_control, claude.requests[0].headers["anthropic-beta"]], [{
    type: "ephemeral",
  }, undefined]);
  const [whole, streamed, cut] = await charges(site, run);
  // At $3, $15, $0.30 and $3.75 for a million.
  assert.deepEqual([whole, streamed], [[0.0066, false], [0.0066, false]]);
  assert.ok(cut[0] > 0 && cut[0] < 0.1 && cut[1], `a reply that breaks off costs a guess, not its limit: ${cut}`);
  assert.deepEqual(run.view.planned.providers, [new URL(claude.url).host]);
});

test("calls to an OpenAI-compatible server are metered even if the agent asks for no counts", async () => {
  await using server = fakeOpenAi(() => ({ text: "Hi", usage: { input: 1000, output: 1000 } }));
  using site = await agentSite({ servers: [server] });
  using agent = agentFolder({ runtime: { default_model: { provider: "openai", model: "gpt-4.1-mini" } } });
  const run = await site.talk(agent, [
    openAiCall({ model: undefined, max_completion_tokens: 1500 }),
    openAiCall({ stream: true, stream_options: { include_usage: false } }),
    openAiCall({ stream: true, stream_options: { include_usage: true } }),
    '[os.environ.get(name) for name in ["AGENT_MODEL", "ANTHROPIC_API_KEY"]]',
  ]);
  assert.deepEqual(
    run.answers.slice(0, 3).map((answer) => /^200 [^]*"Hi"/.test(answer) && answer.includes("prompt_tokens")),
    [true, false, true],
  );
  assert.match(run.answers[1], /\[DONE\]\n\n$/);
  assert.equal(run.answers[3], "['gpt-4.1-mini', None]");
  assert.deepEqual(server.requests.map(({ body }) => body.max_tokens), [1500, 16_000, 16_000]);
  assert.deepEqual(await charges(site, run), Array(3).fill([0.002, false]));
});

test("the budget lowers the output limit, then stops the conversation", async () => {
  await using claude = fakeAnthropic(({ maxTokens }) => ({ text: "Long", usage: { input: 10, output: maxTokens } }));
  using site = await agentSite({ servers: [claude] });
  using agent = declaring("api.anthropic.com");
  const greedy = claudeCall({ max_tokens: 64_000 });
  const run = await site.talk(agent, [greedy, greedy, greedy], { budget: 0.1 });
  assert.deepEqual([run.status, claude.requests.length, run.answers.length], ["budget", 1, 2]);
  assert.ok(run.cost_usd > 0.08 && run.cost_usd <= 0.1, String(run.cost_usd));
  assert.match(run.answers[1], /^402 .*billing_error/);
  assert.match(run.error, /budget of \$0.10 is reached.* Raise it with --budget [\d.]+\.$/);
  assert.ok(site.home.has("agents/helper/state/torn%20down.json"));
});

Deno.test("a budget for thinking shrinks with the output limit", () => {
  const bound = (limit) => anthropicApi.limit({ max_tokens: 32_000, thinking: { budget_tokens: 24_000 } }, limit);
  assert.deepEqual([32_000, 8000, 1200].map((limit) => bound(limit).thinking.budget_tokens), [24_000, 6000, 1024]);
});

slow(test)("a call that the agent hangs up on is charged all the same", async () => {
  const [arrived, hungUp] = [Promise.withResolvers(), Promise.withResolvers()];
  await using claude = fakeAnthropic(async () => {
    arrived.resolve();
    await hungUp.promise;
    return { text: "Unheard", usage: { input: 0, output: 100 } };
  });
  using site = await agentSite({ servers: [claude] });
  using agent = declaring("api.anthropic.com");
  const charged = Promise.withResolvers();
  const run = await site.talk(agent, [
    `child = os.fork()\nif not child: ${claudeCall({})}\nself.child = child\n0`,
    () => arrived.promise.then(() => "os.kill(self.child, 9), os.wait()"),
    () => (hungUp.resolve(), charged.promise),
  ], { onEntry: (entry) => entry.type === "model.charged" && charged.resolve() });
  assert.deepEqual(await charges(site, run), [[0.0015, false]]);
});

slow(test)("whatever would make a server fetch, run or charge more is refused before it is sent", async () => {
  await using claude = fakeAnthropic([]);
  await using openAi = fakeOpenAi([]);
  using site = await agentSite({ servers: [claude, openAi] });
  using agent = declaring("api.anthropic.com", "api.openai.com", new URL(claude.url).host);
  const holding = (block) => ({ messages: [{ role: "user", content: [block] }] });
  const fetched = { type: "image", source: { type: "url", url: "https://a.test/" } };
  const refusals = [
    [claudeCall({}, { key: '"guess"' }), /^401 /],
    [claudeCall({}, { path: "/v1/files" }), /^404 /],
    [claudeCall({}, { path: "/v1/messages/batches" }), /^404 /],
    [claudeCall({ tools: [{ type: "web_fetch_20250910", name: "web_fetch" }] }), /^400 .*a tool of the type/],
    [claudeCall({ mcp_servers: [] }), /^400 .*the field.*mcp_servers/],
    [claudeCall(holding(fetched)), /^400 .*an image from/],
    [claudeCall(holding({ type: "tool_result", content: [fetched] })), /^400 .*an image from/],
    [claudeCall(holding({ type: "document", source: { type: "file", file_id: "f" } })), /^400 .*a document from/],
    [claudeCall({ max_tokens: -5 }), /^400 .*whole number above 0/],
    [claudeCall({ system: "$BIG" }).replace("$BIG", '" + "x" * 11_000_000 + "'), /^413 |Broken pipe|reset/],
    [openAiCall({ n: 8 }), /^400 .*n set to 8/],
    [openAiCall({ web_search_options: {} }), /^400 .*the field/],
    [openAiCall(holding({ type: "image_url", image_url: { url: "https://a.test/" } })), /^400 .*an image from/],
    [`get("${claude.url}/v1/messages", {})`, /^403 .*go through agentcore.*ANTHROPIC_BASE_URL/],
  ];
  const { answers, cost_usd } = await site.talk(agent, refusals.map(([call]) => call), { by: "person" });
  refusals.forEach(([, refusal], index) => assert.match(answers[index], refusal));
  assert.equal(cost_usd, 0);
});

slow(test)("a server's errors reach the agent without the key, and cost nothing", async () => {
  const key = "sk-ant-api03-fake0123456789abcdefghij";
  const replies = [
    Response.json({ error: { message: `Wrong key ${key.slice(0, 20)}...` } }, { status: 401 }),
    Response.json({ error: { message: `Slow down, ${key}` } }, { status: 429, headers: { "x-echo": key } }),
    Response.redirect("http://127.0.0.1:1/", 307),
  ];
  await using server = startServer(() => replies.shift());
  const env = { ANTHROPIC_API_KEY: key, ANTHROPIC_BASE_URL: `http://127.0.0.1:${server.port}` };
  using site = await agentSite({ env: { ...env, OPENAI_API_KEY: "sk-other-0123456789", OPENAI_BASE_URL: deadUrl() } });
  using agent = declaring("api.anthropic.com", "api.openai.com");
  const older = claudeCall({}).replace('authorization="Bearer " + ', 'anthropic_version="2023-06-01", x_api_key=');
  const calls = [older, claudeCall({}), claudeCall({}), openAiCall({})];
  const run = await site.talk(agent, calls.map((call) => `${call}.encode().hex()`));
  const answers = run.answers.map((hex) => Buffer.from(hex, "hex").toString());
  assert.deepEqual(answers.map((answer) => answer.slice(0, 3)), ["401", "429", "502", "502"]);
  assert.ok(!answers.join().includes(key.slice(0, 20)));
  assert.match(run.notices[0], /refused the key.*Check ANTHROPIC_API_KEY/);
  assert.equal(run.model_calls, 0);
  const { headers } = server.requests[0];
  assert.deepEqual(["x-api-key", "authorization", "anthropic-version"].map((name) => headers.get(name)), [
    key,
    null,
    "2023-06-01",
  ]);
});

slow(test)("--model answers in place of the agent's model, and local-only and the manifest bind", async () => {
  await using claude = fakeAnthropic(["Hi"]);
  using site = await agentSite({
    servers: [claude],
    env: { OPENAI_API_KEY: "sk-other-0123456789", OPENAI_BASE_URL: deadUrl() },
  });
  using agent = declaring("api.anthropic.com");
  const retired = claudeCall({ model: "claude-sonnet-4-5-20250929" });
  const other = openAiCall({}).replace('os.environ["OPENAI_BASE_URL"]', 'os.environ["ANTHROPIC_BASE_URL"] + "/v1"')
    .replace("OPENAI_API", "ANTHROPIC_API");
  const chosen = await site.talk(agent, [retired, other], { model: "anthropic/claude-haiku-4-5" });
  assert.deepEqual([chosen.answers[0].slice(0, 3), claude.requests[0].model], ["200", "claude-haiku-4-5"]);
  assert.match(chosen.answers[1], /^403 .*does not ask for the API of openai/);
  assert.match((await site.talk(agent, [retired], { localOnly: true })).answers[0], /^403 .*local-only/);
  using silent = agentFolder({ name: "silent" });
  assert.deepEqual((await site.talk(silent, ['[name for name in os.environ if "API" in name]'])).answers, ["[]"]);
});

const [ollama, model] = ["HOST", "MODEL"].map((name) => Deno.env.get(`AGENTCORE_TEST_OLLAMA_${name}`));

testNeeding("bubblewrap and a real Ollama", ollama && hasBubblewrap())(
  "Ollama answers both APIs, for nothing",
  async () => {
    using site = await agentSite({ env: { OLLAMA_HOST: ollama } });
    using agent = declaring("api.anthropic.com", "api.openai.com");
    const calls = [claudeCall({ max_tokens: 5 }), openAiCall({ max_tokens: 5, stream: true })];
    const run = await site.talk(agent, calls, { model: `ollama/${model}`, localOnly: true, budget: 0 });
    assert.match(run.answers[0], /^200 .*"type":"text"/);
    assert.match(run.answers[1], /^200 data: .*"delta"/);
    assert.deepEqual(await charges(site, run), [[0, false], [0, false]]);
  },
);

Deno.test("a remote model of unknown price is used only if the user or the manifest names it", async () => {
  using site = await agentSite({
    env: { OPENAI_API_KEY: "sk-other-0123456789", OPENAI_BASE_URL: "https://models.test/v1" },
  });
  const target = (spec, named) => targetFor({ api: "openai", spec, named }, site.service.settings, site.service.clock);
  await assert.rejects(target("openai/unlisted", false), /whose price is not known/);
  assert.equal((await target("openai/unlisted", true)).id, "unlisted");
  assert.equal((await target("openai/o1-pro", false)).info.price.output, 600);
  assert.equal((await target("openai/gpt-4.1", false)).info.priceEstimated, false);
  await assert.rejects(target("anthropic/claude-haiku-5-5", true), /speaks the API of openai/);
});

slow(test)("an agent's picture loses its metadata, and an endless reply or error ends", async () => {
  await using claude = fakeAnthropic(["A dot", { flood: "x" }, { flood: "x", status: 400 }]);
  await using openAi = fakeOpenAi(["A dot"]);
  using site = await agentSite({ servers: [claude, openAi] });
  using agent = declaring("api.anthropic.com", "api.openai.com");
  const data = Buffer.concat([PNG, Buffer.from("48.8584N 2.2945E")]).toString("base64");
  const showing = (part) => ({ messages: [{ role: "user", content: [part, { type: "text", text: "Look" }] }] });
  const { answers } = await site.talk(agent, [
    claudeCall(showing({ type: "image", source: { type: "base64", media_type: "image/png", data } })),
    openAiCall(showing({ type: "image_url", image_url: { url: `data:image/png;base64,${data}` } })),
    `len(${claudeCall({})})`,
    `len(${claudeCall({})})`,
  ]);
  assert.deepEqual([claude.requests[0].images, openAi.requests[0].images], [[PNG], [PNG]]);
  assert.ok(answers.slice(2).every((length) => Number(length) < 70_000), String(answers));
});
