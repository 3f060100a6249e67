import assert from "node:assert/strict";
import { checkHealth } from "../../src/service/health.ts";
import { deadUrl, fakeOpenAi } from "../support/fake_models.ts";
import { inProcess } from "../support/service.ts";

/** The findings by name. The deno backend is the quickest to check. */
async function findingsWith({ env, ...options }) {
  using it = await inProcess({ ...options, env: { AGENTCORE_SANDBOX_BACKEND: "deno", ...env } });
  return Object.groupBy(await checkHealth(it.service), ({ name }) => name);
}

Deno.test("doctor asks a compatible server for its models, calls none, and does not warn of a missing Ollama", async () => {
  await using server = fakeOpenAi([], { model: "coder" });
  const found = await findingsWith({ servers: [server] });
  assert.deepEqual(found["model server"].map(({ status }) => status), ["ok"]);
  assert.equal(found.ollama[0].status, "note");
  assert.deepEqual(server.requests, []);
});

Deno.test("doctor names the server's models when the chosen one is not among them", async () => {
  await using server = fakeOpenAi([], { model: "coder", key: null });
  const config = `models: { worker: { model: openai/codr, base_url: "${server.url}" } }`;
  const [{ status, detail }] = (await findingsWith({ home: { "config.yaml": config } }))["model server"];
  assert.equal(status, "warning");
  assert.match(detail, /does not list openai\/codr\. It has openai\/coder$/);
});

Deno.test("a model server that cannot be reached is a problem", async () => {
  const env = { OPENAI_BASE_URL: deadUrl(), OPENAI_MODEL: "coder" };
  const [{ status, detail }] = (await findingsWith({ env }))["model server"];
  assert.equal(status, "problem");
  assert.match(detail, /Cannot reach openai\/coder .*OPENAI_BASE_URL/);
});

Deno.test("with no model, doctor and a run both say where a key goes", async () => {
  const found = await findingsWith({});
  assert.equal(found.ollama[0].status, "warning");
  assert.match(found["worker model"][0].detail, /OPENAI_BASE_URL in \/.*\/\.env$/);
  using it = await inProcess();
  assert.match((await it.start("write a poem")).view.stop.error, /\.env file that `agentcore init` writes/);
});
