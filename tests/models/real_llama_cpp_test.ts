/** The OpenAI-compatible provider against a real llama.cpp server. Any model will do. */
import assert from "node:assert/strict";
import * as z from "zod";
import { wrapModel } from "../../src/models/wrap_model.ts";
import { eventually } from "../support/agentcore.ts";
import { freeUrl } from "../support/fake_models.ts";
import { slow, testNeeding } from "../support/needs.ts";
import { accountOf, ask, failsWith, instantClock, user, workerFor } from "./setup.ts";

const program = Deno.env.get("AGENTCORE_TEST_LLAMA_SERVER");
const weights = Deno.env.get("AGENTCORE_TEST_GGUF");
const test = testNeeding("AGENTCORE_TEST_LLAMA_SERVER and AGENTCORE_TEST_GGUF", program && weights);

slow(test)("a real llama.cpp server", async ({ step }) => {
  const url = new URL(freeUrl());
  const args = ["-m", weights, "--host", url.hostname, "--port", url.port, ..."-c 512 -np 1 -t 1 --temp 0".split(" ")];
  await using _server = new Deno.Command(program, { args, clearEnv: true, stdout: "null", stderr: "null" }).spawn();
  await eventually(() =>
    fetch(`${url}health`).then(async (reply) => (await reply.json()).status === "ok", () => false)
  );
  const model = wrapModel(await workerFor({ OPENAI_BASE_URL: url.href }), accountOf(), instantClock());

  await step("is local without a model's name", () => assert.equal(model.info.local, true));

  await step("streams a plain reply, counts its tokens and stops at the output limit", async () => {
    let streamed = "";
    const messages = [user("Tell a long story about a heron.")];
    const { reply, usage } = await model.complete(
      ask({ messages, maxTokens: 5, onProgress: ({ text }) => streamed += text }),
    );
    assert.ok(reply.text.length > 0);
    assert.deepEqual([streamed.trim(), reply.cutOff, usage.output], [reply.text, true, 5]);
  });

  await step("enforces a schema", async () => {
    const shape = z.object({ verdict: z.enum(["pass", "fail"]), sure: z.boolean() });
    const { reply } = await model.complete(ask({ schema: z.toJSONSchema(shape), maxTokens: 60 }));
    assert.deepEqual(Object.keys(shape.parse(JSON.parse(reply.text))), ["verdict", "sure"]);
  });

  await step("reports an overflow, and its true window", async () => {
    await failsWith(model.complete(ask({ messages: [user("heron ".repeat(2_000))] })), "overflow", /too long/);
    assert.equal(model.info.contextWindow, 512);
  });
});
