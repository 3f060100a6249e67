import assert from "node:assert/strict";
import { ollamaUrl, probeOllama, pullModel, RECOMMENDED_MODEL } from "../../src/models/ollama_host.ts";
import { fakeOllama } from "../support/fake_models.ts";
import { ask, failsWith, READ_FILE, settingsFor, workerFor } from "./setup.ts";

const { signal } = ask();

Deno.test("OLLAMA_HOST is read as Ollama reads it", () => {
  const readings = {
    "": "http://127.0.0.1:11434/",
    "box": "http://box:11434/",
    "box:80": "http://box/",
    ":1234": "http://127.0.0.1:1234/",
    "0.0.0.0": "http://127.0.0.1:11434/",
    "::": "http://[::1]:11434/",
    "[::1]": "http://[::1]:11434/",
    "[::]:1234": "http://[::1]:1234/",
    "http://box": "http://box/",
    "https://box/ollama": "https://box/ollama",
    "box/ollama": "http://box:11434/ollama",
    "ollama.com": "https://ollama.com/",
  };
  for (const [written, meant] of Object.entries(readings)) assert.equal(ollamaUrl(written).href, meant);
});

Deno.test("a probe lists what is installed, best first, or says that nothing answers", async () => {
  await using server = fakeOllama([], {
    models: [{ name: "renamed:70b", remote: true }, { name: "embed:1b", tools: false }, "a:8b"],
  });
  const { host, reachable, models } = await probeOllama(settingsFor(server.env));
  assert.deepEqual([host, reachable], [server.url, true]);
  assert.deepEqual(models.map(({ name, tools, local }) => [name, tools, local]), [["a:8b", true, true], [
    "embed:1b",
    false,
    true,
  ], ["renamed:70b", true, false]]);
  assert.equal((await probeOllama(settingsFor())).reachable, false);
});

Deno.test("a pull shows progress and installs the model; a failed one says why", async () => {
  await using server = fakeOllama([], { models: [] });
  const shown = [];
  await pullModel(settingsFor(server.env), RECOMMENDED_MODEL, (progress) => shown.push(progress), signal);
  assert.ok(shown.some(({ completed, total }) => completed > 0 && completed < total));
  assert.equal((await workerFor(server.env)).info.spec, `ollama/${RECOMMENDED_MODEL}`);
  await failsWith(
    pullModel(settingsFor(server.env), "missing", () => {}, signal),
    "settings",
    /could not pull missing.*does not exist/,
  );
  await failsWith(pullModel(settingsFor(), "a", () => {}, signal), "unreachable", /ollama serve/);
});

Deno.test("the window is constant and within the trained length, and only a cold model shows as loading", async () => {
  await using server = fakeOllama(() => "Hi", { models: [{ name: "small", window: 8_192 }] });
  const model = await workerFor(server.env, { models: { worker: { model: "ollama/small", context_window: 64_000 } } });
  const shown = [];
  for (const maxTokens of [undefined, 50]) {
    await model.complete(ask({ maxTokens, onProgress: ({ type }) => shown.push(type) }));
  }
  assert.deepEqual(server.requests.map(({ body }) => body.options), [{ num_ctx: 8_192, num_predict: 2_048 }, {
    num_ctx: 8_192,
    num_predict: 50,
  }]);
  assert.deepEqual(shown, ["loading", "text", "text"]);
});

Deno.test("a chosen model that cannot call tools says so", async () => {
  await using server = fakeOllama([], { models: [{ name: "plain", tools: false }] });
  await failsWith(
    (await workerFor(server.env, { model: "ollama/plain" })).complete(ask({ tools: [READ_FILE] })),
    "settings",
    /cannot call tools/,
  );
});

Deno.test("a cloud model is never free, and gets its schema in words", async () => {
  await using server = fakeOllama(["{}"], { models: [{ name: "renamed", remote: true }] });
  const model = await workerFor(server.env);
  assert.ok(!model.info.local && model.info.priceEstimated && model.info.price.output > 0);
  await model.complete(ask({ schema: { type: "object", properties: { verdict: { type: "string" } } } }));
  assert.match(server.requests[0].system, /"verdict"/);
});

Deno.test("a model that appears later, and is forwarded, gets no content under local-only", async () => {
  await using server = fakeOllama([], { models: [] });
  const model = await workerFor(server.env, { model: "ollama/renamed", localOnly: true });
  server.install({ name: "renamed", remote: true });
  await failsWith(model.complete(ask()), "settings", /Ollama's cloud/);
});
