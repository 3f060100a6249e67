import assert from "node:assert/strict";
import * as z from "zod";
import { createRouter, holdBackUsd } from "../../src/models/router.ts";
import { InputError } from "../../src/base/errors.ts";
import { systemClock } from "../../src/base/wait.ts";
import { deadUrl, fakeOllama, fakeOpenAi } from "../support/fake_models.ts";
import { ask, failsWith, routerFor, settingsFor, workerFor } from "./setup.ts";

const CLAUDE = { ANTHROPIC_API_KEY: "sk-ant-test" };
const OPENAI = { OPENAI_API_KEY: "sk-test" };
const [HAIKU, SONNET, OPUS] = ["haiku-5-5", "sonnet-5-6", "opus-5-6"].map((id) => `anthropic/claude-${id}`);
const GPT = "openai/gpt-4.1-mini";
const NONE = [undefined, undefined, undefined];
const all = (spec) => [spec, spec, spec];

const specsOf = (router) =>
  Promise.all(["cheap", "worker", "auditor"].map(async (role) => (await router.model(role))?.info.spec));
const isInputError = (pattern) => (error) =>
  error instanceof InputError && Boolean(assert.match(error.message, pattern) ?? true);

const ROUTES = [
  ["nothing at all", {}, [], {}, NONE],
  ["only a model that embeds", {}, [{ name: "embed", chat: false, tools: false }], {}, NONE],
  ["only a model without tools", {}, [{ name: "a:4b", tools: false }], {}, all("ollama/a:4b")],
  ["one local model", {}, ["a:4b"], {}, all("ollama/a:4b")],
  ["several local models", {}, ["b:4b", { name: "c:70b", tools: false }, "a:8b"], {}, [
    "ollama/a:8b",
    "ollama/a:8b",
    "ollama/b:4b",
  ]],
  ["a tiny second model", {}, ["tiny:0.5b", "a:8b"], {}, all("ollama/a:8b")],
  ["Claude alone", CLAUDE, [], {}, [HAIKU, SONNET, OPUS]],
  ["Claude, OpenAI and Ollama", { ...CLAUDE, ...OPENAI }, ["a:4b"], {}, ["ollama/a:4b", SONNET, OPUS]],
  ["OpenAI alone", OPENAI, [], {}, all(GPT)],
  ["OpenAI and Ollama", { ...OPENAI, OPENAI_MODEL: "gpt-5" }, ["a:4b"], {}, [
    "ollama/a:4b",
    "openai/gpt-5",
    "ollama/a:4b",
  ]],
  ["a local model beside a larger cloud one", {}, ["big:480b-cloud", "a:4b"], {}, [
    "ollama/a:4b",
    "ollama/a:4b",
    "ollama/big:480b-cloud",
  ]],
  ["--model", CLAUDE, ["a:4b", "b:8b"], { model: "ollama/a:4b", models: { worker: { model: GPT } } }, [
    "ollama/a:4b",
    "ollama/a:4b",
    OPUS,
  ]],
  ["--model with the auditor's model", { ...CLAUDE, ...OPENAI }, [], { model: OPUS }, all(OPUS)],
  ["--audit-model", { ...CLAUDE, ...OPENAI }, [], { auditModel: GPT }, [HAIKU, SONNET, GPT]],
  ["only a configured worker", {}, [], { models: { worker: { model: "ollama/w" } } }, all("ollama/w")],
  ["only a configured cheap model", {}, [], { models: { cheap: { model: "ollama/c" } } }, all("ollama/c")],
  [
    "a model named on the user's own server",
    { OPENAI_BASE_URL: "http://llm.test" },
    [],
    { model: "openai/org/own" },
    all("openai/org/own"),
  ],
  ["local-only with keys", { ...CLAUDE, ...OPENAI }, ["a:4b"], { localOnly: true }, all("ollama/a:4b")],
  [
    "local-only with only cloud models",
    CLAUDE,
    ["big:cloud", { name: "renamed", remote: true }],
    { localOnly: true },
    NONE,
  ],
  ["local-only with a keyless loopback server", { ...CLAUDE, OPENAI_BASE_URL: deadUrl(), OPENAI_MODEL: "m" }, [], {
    localOnly: true,
  }, all("openai/m")],
  ["--mock", CLAUDE, ["a:4b"], { mock: true }, all("mock")],
];

for (const [name, env, models, options, expected] of ROUTES) {
  Deno.test(`routes ${name}`, async () => {
    await using ollama = fakeOllama([], { models });
    assert.deepEqual(await specsOf(routerFor({ ...env, ...ollama.env }, options)), expected);
  });
}

Deno.test("a dead Ollama is passed over", async () => {
  assert.deepEqual(await specsOf(routerFor(CLAUDE)), [HAIKU, SONNET, OPUS]);
});

Deno.test("Ollama is probed once, and only when a role may need it", async () => {
  await using ollama = fakeOllama([]);
  const router = routerFor({ ...CLAUDE, ...ollama.env });
  await Promise.all([router.model("worker"), router.model("auditor")]);
  assert.deepEqual(ollama.routes, []);

  const local = routerFor(ollama.env);
  await specsOf(local);
  assert.equal(await local.model("cheap"), await local.model("auditor"));
  assert.equal(ollama.routes.filter((route) => route === "GET /api/tags").length, 1);
});

Deno.test("local-only passes over a remote model of the settings, and refuses one that a flag names", async () => {
  await using ollama = fakeOllama([], { models: ["a:4b", "big:cloud", { name: "renamed", remote: true }] });
  const choices = [
    { model: SONNET },
    { model: GPT },
    { model: "openai/m", base_url: "http://llm.test" },
    { model: "openai/big:120b-cloud", base_url: ollama.url },
    { model: "ollama/big:cloud" },
    { model: "ollama/renamed", local: true },
  ];
  for (const choice of choices) {
    for (const role of ["cheap", "worker", "auditor"]) {
      const settings = {
        ...settingsFor({ ...CLAUDE, ...OPENAI, ...ollama.env }, { models: { [role]: choice } }),
        local_only: true,
      };
      const router = createRouter({ settings, localOnly: false, mock: false, clock: systemClock });
      assert.equal((await router.model(role)).info.spec, "ollama/a:4b");
      const flag = { [role === "auditor" ? "auditModel" : "model"]: choice.model };
      const flagged = createRouter({ settings, ...flag, localOnly: false, mock: false, clock: systemClock });
      await assert.rejects(flagged.model(role), isInputError(/local-only/));
    }
  }
});

Deno.test("a server marked local is free and allowed, until --base-url names another", async () => {
  const options = {
    localOnly: true,
    models: { worker: { model: "openai/m", base_url: "http://lan.test", local: true } },
  };
  const { info } = await workerFor({}, options);
  assert.deepEqual([info.provider, info.price], ["lan.test", { input: 0, output: 0 }]);
  await assert.rejects(
    workerFor({}, { ...options, baseUrl: "http://other.test" }),
    isInputError(/other\.test.*local-only/),
  );
});

Deno.test("--base-url alone means an OpenAI-compatible server for both working roles", async () => {
  await using server = fakeOpenAi(["One", "Two"], { key: null, model: "qwen3.5-9b" });
  const router = routerFor(CLAUDE, { baseUrl: server.url });
  for (const role of ["cheap", "worker"]) await (await router.model(role)).complete(ask());
  assert.equal(server.requests.length, 2);
  assert.equal((await router.model("auditor")).info.provider, "Anthropic");
});

Deno.test("a chosen Ollama that is down fails its calls, so that the work can move up", async () => {
  await failsWith((await workerFor({}, { model: "ollama/a" })).complete(ask()), "unreachable", /ollama serve/);
});

Deno.test("a bad spec gets a suggestion at once", () => {
  const suggestions = {
    "antropic/claude-opus-5-6": OPUS,
    "claude-opus-5-6": OPUS,
    "OpenAI/gpt-5": "openai/gpt-5",
    "gpt-5": "openai/gpt-5",
    "olama/qwen3:4b": "ollama/qwen3:4b",
    "gpt-oss:20b": "ollama/gpt-oss:20b",
    "hf.co/org/model": "ollama/hf.co/org/model",
  };
  for (const [written, meant] of Object.entries(suggestions)) {
    assert.throws(() => routerFor({}, { auditModel: written }), isInputError(new RegExp(`Did you mean "${meant}"`)));
  }
  for (const model of ["", "ollama", "ollama/", "/", "openai/two words"]) {
    assert.throws(() => routerFor({}, { model }), isInputError(/write ollama\/NAME, anthropic\/ID or openai\/ID\.$/));
  }
});

Deno.test("a missing key, a bad key or a bad address names its setting and never its value", async () => {
  await assert.rejects(workerFor({}, { model: SONNET }), isInputError(/Set ANTHROPIC_API_KEY/));
  await assert.rejects(workerFor({}, { model: GPT }), isInputError(/Set OPENAI_API_KEY/));
  for (const name of ["ANTHROPIC_API_KEY", "OPENAI_API_KEY", "OPENAI_BASE_URL", "OLLAMA_HOST"]) {
    await assert.rejects(workerFor({ [name]: "se\ncret value" }), isInputError(new RegExp(`^(?![^]*cret).*${name}`)));
  }
});

Deno.test("the mock says what it is, and follows a schema", async () => {
  const mock = await workerFor({}, { mock: true });
  assert.match((await mock.complete(ask())).reply.text, /mock/);
  const shape = z.object({
    kind: z.enum(["a", "b"]),
    list: z.array(z.number().min(2)).min(1),
    either: z.union([z.boolean(), z.string()]),
    note: z.string().optional(),
  });
  const { reply } = await mock.complete(ask({ schema: z.toJSONSchema(shape) }));
  assert.deepEqual(JSON.parse(reply.text), { kind: "a", list: [2], either: false });
});

Deno.test("one audit's cost is held back, and nothing for a local auditor", async () => {
  assert.equal(holdBackUsd(await routerFor(CLAUDE).model("auditor")), 0.08);
  assert.equal(holdBackUsd(await workerFor({}, { model: "ollama/a" })), 0);
});
