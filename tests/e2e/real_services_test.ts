import assert from "node:assert/strict";
import { installation, shell } from "../support/agentcore.ts";
import { testNeeding } from "../support/needs.ts";
import { serve } from "../support/web.ts";

const [ollama, model, docker, base] = ["OLLAMA_HOST", "OLLAMA_MODEL", "DOCKER_HOST", "DOCKER_BASE"]
  .map((name) => Deno.env.get(`AGENTCORE_TEST_${name}`));

testNeeding("a real Ollama", ollama && model)(
  "a real local model answers a prompt node, metered and free",
  async () => {
    const config = JSON.stringify({ models: { cheap: { model: `ollama/${model}`, max_tokens: 200 } } });
    using site = installation({ env: { OLLAMA_HOST: ollama }, home: { "config.yaml": config } });
    const plan = site.plan([{ id: "a", prompt: "What is the capital of France? Answer in one word.", tools: [] }]);
    const run = await site.json("run", "--plan", plan, "--no-audit", "--local-only");
    assert.deepEqual([run.error, run.cost_usd], [null, 0]);
    assert.match(run.answer, /Paris/);
    assert.ok((await site.json("cost")).rows[0].input_tokens > 20);
  },
);

testNeeding("the tests' Docker engine", docker && base)(
  "a run works in Docker, within its grant, and can be undone",
  async () => {
    await using allowed = serve();
    await using other = serve();
    using site = installation({ env: { DOCKER_HOST: docker, AGENTCORE_SANDBOX_BASE_IMAGE: base } });
    const plan = site.plan([
      shell("get", `test -f /.dockerenv && curl -fs ${allowed.url}; curl -fs ${other.url}; true`),
      shell("keep", "python3 -c 'import sys; print(open(sys.argv[1]).read().upper())' {{get.file}} > out", {
        checks: [{ file: "out" }],
      }),
    ]);
    const run = await site.json("run", "--plan", plan, "--yes", "--sandbox", "docker", "--allow-host", allowed.host);
    assert.deepEqual([run.error, site.workspace.read("out"), other.requests], [null, "HELLO\n", []]);
    await site.run("undo", "last");
    assert.ok(!site.workspace.has("out"));
  },
);
