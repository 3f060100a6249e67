import assert from "node:assert/strict";
import { toParams } from "../../src/models/providers/openai_request.ts";
import { fakeOpenAi } from "../support/fake_models.ts";
import { ask, failsWith, manualClock, READ_FILE, workerFor } from "./setup.ts";

const delta = (delta, finish_reason) => ({ choices: [{ delta, finish_reason }] });
const piece = (index, id, name, args) => delta({ tool_calls: [{ index, id, function: { name, arguments: args } }] });

async function completeWith(chunks, request) {
  await using server = fakeOpenAi([{ chunks }]);
  return await (await workerFor(server.env)).complete(ask({ tools: [READ_FILE], ...request }));
}

const STREAMS = {
  "interleaved by index": [
    piece(0, "x", "a", '{"n"'),
    piece(1, "y", "b", '{"n"'),
    piece(0, undefined, undefined, ":1}"),
    piece(1, undefined, undefined, ":2}"),
  ],
  "all at index 0": [
    piece(0, "x", "a", '{"n"'),
    piece(0, undefined, undefined, ":1}"),
    piece(0, "y", "b", '{"n"'),
    piece(0, "", "", ":2}"),
  ],
  "without an index": [
    piece(undefined, "x", "a", '{"n"'),
    piece(undefined, "y", "b", '{"n":2}'),
    piece(undefined, "x", undefined, ":1}"),
  ],
  "without ids": [piece(0, undefined, "a", '{"n":1}'), piece(0, undefined, "b", '{"n":2}')],
  "from index 1, with id and name repeated": [
    piece(1, "x", "a", '{"n"'),
    piece(1, "x", "a", ":1}"),
    piece(2, "y", "b", '{"n":2}'),
  ],
  "with one id for all": [piece(0, "x", "a", '{"n":1}'), piece(1, "x", "b", '{"n":2}')],
  "with objects for arguments": [piece(0, "x", "a", { n: 1 }), piece(1, "y", "b", { n: 2 })],
  "with an empty piece": [
    piece(0, "x", "a", '{"n":1}'),
    piece(1, "y", "b", '{"n":2}'),
    delta({ tool_calls: [{ index: 2, id: "" }] }),
  ],
  'ending in "stop"': [piece(0, "x", "a", '{"n":1}'), piece(1, "y", "b", '{"n":2}'), delta({}, "stop")],
};

for (const [name, chunks] of Object.entries(STREAMS)) {
  Deno.test(`assembles calls streamed ${name}`, async () => {
    const { calls } = (await completeWith(chunks)).reply;
    assert.deepEqual(calls.map(({ name, args }) => [name, args]), [["a", { n: 1 }], ["b", { n: 2 }]]);
    assert.equal(new Set(calls.map(({ id }) => id).filter(Boolean)).size, 2);
  });
}

Deno.test("empty arguments are an empty object, unless the output limit came first", async () => {
  assert.deepEqual((await completeWith([piece(0, "x", "a", "")])).reply.calls, [{ id: "x", name: "a", args: {} }]);
  const interleaved = [piece(0, "x", "a", '{"n"'), piece(1, "y", "b", ""), delta({}, "length")];
  assert.deepEqual((await completeWith(interleaved)).reply.calls, []);
});

Deno.test("cached tokens are taken out of the prompt's count, wherever they are reported", async () => {
  const counts = { prompt_tokens: 100, completion_tokens: 5 };
  const endings = [
    { choices: [], usage: { ...counts, prompt_tokens_details: { cached_tokens: 60 } } },
    { choices: [{ usage: { ...counts, prompt_cache_hit_tokens: 60 } }] },
  ];
  for (const ending of endings) {
    assert.deepEqual((await completeWith([delta({ content: "Hi" }), ending])).usage, {
      input: 40,
      output: 5,
      cacheRead: 60,
      cacheWrite: 0,
    });
  }
  assert.equal((await completeWith([{ usage: { prompt_tokens: 0, completion_tokens: 0 } }])).usage, undefined);
});

Deno.test("reasoning sent under two names is shown once", async () => {
  const shown = [];
  await completeWith([delta({ reasoning: "Hm", reasoning_content: "Hm" }), delta({ reasoning: "." })], {
    onProgress: ({ text }) => shown.push(text),
  });
  assert.deepEqual(shown, ["Hm", "."]);
});

Deno.test("a base URL works with or without /v1", async () => {
  for (
    const [written, path] of [["", "/v1"], ["/", "/v1"], ["/v1/", "/v1"], ["/api", "/api/v1"], [
      "/v1beta/openai",
      "/v1beta/openai",
    ], ["/v1/chat/completions", "/v1"]]
  ) {
    await using server = fakeOpenAi(["Hi"], { path: `${path}/chat/completions` });
    const model = await workerFor({ ...server.env, OPENAI_BASE_URL: server.url + written });
    assert.equal((await model.complete(ask())).reply.text, "Hi");
  }
});

Deno.test("the path, headers, tool choice and time-out can be set", async () => {
  const clock = manualClock();
  await using server = fakeOpenAi(() => new Promise(clock.expire), { path: "/custom/chat" });
  const openai = {
    chatCompletionsPath: "/custom/chat",
    extraHeaders: { "X-Provider": "local" },
    disableToolChoice: true,
    timeoutSeconds: 9,
  };
  await failsWith(
    (await workerFor(server.env, { openai, clock })).complete(ask({ tools: [READ_FILE] })),
    "transient",
    /9 seconds/,
  );
  assert.equal(server.requests[0].headers["x-provider"], "local");
  assert.ok(!("tool_choice" in server.requests[0].body));
});

Deno.test("only OpenAI itself gets max_completion_tokens", () => {
  const limits = (official) =>
    Object.keys(toParams({ info: { maxTokens: 9 }, official }, ask())).filter((key) => key.startsWith("max_"));
  assert.deepEqual([limits(true), limits(false)], [["max_completion_tokens"], ["max_tokens"]]);
});

Deno.test("a server without structured output is asked in words", async () => {
  await using server = fakeOpenAi(({ schema }) =>
    schema ? { status: 400, error: "This response_format is unavailable" } : "{}"
  );
  await (await workerFor(server.env)).complete(
    ask({ schema: { type: "object", properties: { verdict: { type: "string" } } } }),
  );
  assert.match(server.requests[1].system, /^Be brief\.[^]*"verdict"/);
});

Deno.test("a server that does not stream is understood, and a web page is not", async () => {
  const answers = [
    Response.json({ choices: [{ message: { content: "Hi" }, finish_reason: "stop" }] }),
    new Response("<p>Welcome</p>", { headers: { "content-type": "text/html" } }),
  ];
  await using server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, () => answers.shift());
  const model = await workerFor({ OPENAI_MODEL: "own", OPENAI_BASE_URL: `http://127.0.0.1:${server.addr.port}` });
  assert.equal((await model.complete(ask())).reply.text, "Hi");
  await failsWith(model.complete(ask()), "settings", /Check the address/);
});
