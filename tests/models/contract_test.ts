/** What every provider must do, each against a server as strict as its real one. */
import assert from "node:assert/strict";
import * as z from "zod";
import { wrapModel } from "../../src/models/wrap_model.ts";
import { Reply } from "../../src/protocol/conversation.ts";
import { deadUrl, fakeAnthropic, fakeOllama, fakeOpenAi } from "../support/fake_models.ts";
import { PNG } from "../support/media.ts";
import {
  accountOf,
  ask,
  assistant,
  failsWith,
  instantClock,
  manualClock,
  READ_FILE,
  result,
  user,
  workerFor,
} from "./setup.ts";

const PROVIDERS = [
  {
    fake: fakeAnthropic,
    spec: "anthropic/claude-sonnet-5-6",
    address: "ANTHROPIC_BASE_URL",
    tooLong: "prompt is too long: 1000001 tokens > 1000000 maximum",
    garbled: [{ type: "content_block_start", index: 0, content_block: { type: "text", text: [{ text: "Hi" }] } }],
  },
  {
    fake: fakeOllama,
    spec: "ollama/qwen3.5:4b",
    address: "OLLAMA_HOST",
    tooLong: "the input length exceeds the context length",
    garbled: [{ message: { content: [{ text: "Hi" }] }, done: true }],
  },
  {
    fake: fakeOpenAi,
    spec: "openai/gpt-4.1-mini",
    address: "OPENAI_BASE_URL",
    tooLong: "This model's maximum context length is 128000 tokens.",
    garbled: [{ choices: [{ delta: { content: { text: "Hi" } }, finish_reason: "stop" }] }],
  },
];

const read = (path) => ({ name: "read_file", args: { path } });
const withoutIds = (calls) => calls.map(({ id: _, ...call }) => call);

for (const { fake, spec, address, tooLong, garbled } of PROVIDERS) {
  const provider = spec.split("/")[0];
  const test = (name, script, body) =>
    Deno.test(`${provider}: ${name}`, async () => {
      await using server = fake(script);
      await body(await workerFor(server.env, { model: spec }), server);
    });

  test("streams thinking and text, and reports usage", [
    { thinking: "A greeting, I think.", text: "Grüß dich, 世界 🌍! ".repeat(3), usage: { input: 31, output: 7 } },
  ], async (model, { requests }) => {
    const seen = { text: [], thinking: [], loading: [] };
    const { reply, usage } = await model.complete(
      ask({ maxTokens: 300, onProgress: ({ type, text }) => seen[type].push(text) }),
    );
    assert.equal(reply.text, "Grüß dich, 世界 🌍! ".repeat(3));
    assert.ok(seen.text.length > 1);
    assert.equal(seen.text.join(""), reply.text);
    assert.equal(seen.thinking.join(""), "A greeting, I think.");
    assert.deepEqual(usage, { input: 31, output: 7, cacheRead: 0, cacheWrite: 0 });
    const [{ system, messages, maxTokens }] = requests;
    assert.deepEqual({ system, messages, maxTokens }, {
      system: "Be brief.",
      messages: [user("Hello")],
      maxTokens: 300,
    });
  });

  test("carries parallel calls, their results and its own thinking through a stored conversation", [
    { thinking: "Both files.", text: "Reading.", calls: [read("a.txt"), read('b "2".txt')] },
    "Done",
  ], async (model, { requests }) => {
    const first = await model.complete(ask({ tools: [READ_FILE] }));
    const reply = Reply.parse(JSON.parse(JSON.stringify(first.reply)));
    assert.deepEqual(withoutIds(reply.calls), [read("a.txt"), read('b "2".txt')]);
    const messages = [
      user("Hello"),
      assistant(reply),
      result(reply.calls[0], "A"),
      result(reply.calls[1], "No file", true),
    ];
    assert.equal((await model.complete(ask({ tools: [READ_FILE], messages }))).reply.text, "Done");
    assert.deepEqual(requests[1].tools, ["read_file"]);
    assert.deepEqual(requests[1].messages.slice(1), [
      { role: "assistant", text: "Reading.", calls: [read("a.txt"), read('b "2".txt')] },
      { role: "tool", text: "A" },
      { role: "tool", text: "No file" },
    ]);
    assert.match(JSON.stringify(requests[1].body), /Both files\./);
  });

  test("takes another model's turns, without its thinking", ["Done"], async (model, { requests }) => {
    const call = { id: "functions.read_file:0", ...read("a.txt") };
    const messages = [
      user("Hello"),
      assistant({ text: "", calls: [call], raw: { model: "other/model", blocks: { reasoning_content: "private" } } }),
      result(call, ""),
      assistant({ text: "", calls: [], cutOff: true }),
      user("Go on 🌍".slice(0, -1)),
    ];
    await model.complete(ask({ system: "", tools: [READ_FILE], messages }));
    assert.doesNotMatch(JSON.stringify(requests[0].body), /private|object Object/);
  });

  test("takes any JSON Schema as a tool's parameters", ["Fine"], async (model, { requests }) => {
    const parameters = {
      $defs: {
        tree: { type: "object", properties: { size: { type: "integer", minimum: 3 }, next: { $ref: "#/$defs/tree" } } },
      },
      oneOf: [{ properties: { tree: { $ref: "#/$defs/tree" } } }, { properties: { anything: true } }],
    };
    await model.complete(
      ask({ tools: [{ name: "a", description: "A", parameters }, { name: "b", description: "B", parameters: {} }] }),
    );
    assert.match(JSON.stringify(requests[0].body.tools), /"tree".*"size".*minimum.{1,3}3.*"anything"/);
  });

  test("asks for structured output", ['{"verdict":"pass"}'], async (model, { requests }) => {
    const schema = z.toJSONSchema(
      z.object({ verdict: z.enum(["pass", "fail"]), findings: z.array(z.string().max(500)) }),
    );
    await model.complete(ask({ schema }));
    assert.deepEqual(requests[0].schema.properties.verdict.enum, ["pass", "fail"]);
    assert.deepEqual(requests[0].schema.required, ["verdict", "findings"]);
  });

  test("never closes a map of free keys in a schema", ["{}"], async (model, { requests }) => {
    await model.complete(ask({ schema: z.toJSONSchema(z.object({ args: z.record(z.string(), z.unknown()) })) }));
    const shown = requests[0].schema ?? JSON.parse(requests[0].system.split("\n").at(-1));
    assert.deepEqual(shown.properties.args.additionalProperties, {});
  });

  test(
    "leaves out the call that the output limit cut off",
    [{ calls: [read("a.txt"), read("b.txt")], cutOff: true }],
    async (model) => {
      const { reply } = await model.complete(ask({ tools: [READ_FILE] }));
      assert.equal(reply.cutOff, true);
      assert.deepEqual(withoutIds(reply.calls), [read("a.txt")]);
    },
  );

  test(
    "marks a call whose arguments cannot be read",
    [{ calls: [{ name: "read_file", args: "{path: a" }] }],
    async (model) => {
      const { reply } = await model.complete(ask({ tools: [READ_FILE] }));
      assert.match(reply.calls[0].invalid, /not a JSON object: \{path: a/);
    },
  );

  test("reports no usage when the server gave none", [{ text: "Hi", usage: false }], async (model) => {
    assert.equal((await model.complete(ask())).usage, undefined);
  });

  test("a stream that breaks is a failure that may have been billed", [
    { text: "Half", ending: "early" },
    { text: "Half", ending: "error", error: "Out of capacity" },
  ], async (model) => {
    for (const pattern of [/broke off/, /broke off.*Out of capacity/]) {
      assert.ok(!(await failsWith(model.complete(ask()), "transient", pattern)).options.rejected);
    }
  });

  test("a reply in an unknown form is an error, never an answer", [{ chunks: garbled }], async (model) => {
    await failsWith(model.complete(ask()), "unusable", /cannot be read/);
  });

  test("an empty turn is reported as such", [{ text: "" }], async (model) => {
    await failsWith(wrapModel(model, accountOf(), instantClock()).complete(ask()), "empty", /empty reply/);
  });

  test("an overflow in mid-stream is an overflow too", [{ ending: "error", error: tooLong }], async (model) => {
    await failsWith(model.complete(ask()), "overflow", /too long/);
  });

  test("an endless reply or error is cut off", [{ flood: "x" }, { flood: "x", status: 400 }], async (model) => {
    await failsWith(model.complete(ask({ maxTokens: 100 })), "unusable", /passes the limit of 4 MB/);
    await failsWith(model.complete(ask()), "unusable", /HTTP 400: x{200,300}\.\.\./);
  });

  test("an odd tool is adapted, and its call gets the tool's own names", [
    { calls: [{ name: "odd", args: { page_size_2: 5, page_size: 1, rows: [{ field: "a" }], free: { field: "b" } } }] },
  ], async (model, { requests }) => {
    const properties = {
      "page[size]": { type: "integer", required: true, exclusiveMinimum: true },
      page_size: { type: "int" },
      rows: {
        type: "array",
        items: { type: "object", properties: { "名前": { type: "string", pattern: "\\p{L}(?<" } } },
      },
      tags: { type: ["array", "null"], enum: "a" },
      pair: { type: "array", items: [{ type: "string" }, { type: "array" }] },
      free: { type: "object", properties: null },
    };
    const tools = [{ name: "odd", description: "Odd", parameters: { properties, required: ["page[size]", "gone"] } }];
    const { reply } = await wrapModel(model, accountOf(), instantClock()).complete(ask({ tools }));
    assert.deepEqual(reply.calls[0].args, {
      "page[size]": 5,
      page_size: 1,
      rows: [{ "名前": "a" }],
      free: { field: "b" },
    });
    assert.match(JSON.stringify(requests[0].body.tools), /"required":\["page_size_2"\]/);
  });

  test("a tool that cannot be sent, or is refused, is left out with one notice", [
    { status: 400, error: "tools.1.custom.input_schema: JSON schema is invalid" },
    { status: 400, error: "Invalid schema for function 'second': unknown" },
    "One",
    "Two",
  ], async (model, { requests }) => {
    const twice = (_, level) => ({ anyOf: Array(2).fill({ $ref: `#/$defs/${level + 1}` }) });
    const vast = { $defs: { ...Array.from({ length: 40 }, twice) }, properties: { a: { $ref: "#/$defs/0" } } };
    const tools = [
      { ...READ_FILE, name: "a b" },
      { name: "vast", description: "", parameters: vast },
      ...["read_file", "first", "second"].map((name) => ({ ...READ_FILE, name })),
    ];
    const named = [];
    const onProgress = ({ type, message }) => type === "notice" && named.push(/tool (.*) is left out/.exec(message)[1]);
    for (const _ of [1, 2]) await wrapModel(model, accountOf(), instantClock()).complete(ask({ tools, onProgress }));
    assert.deepEqual(named, ["a b", "vast", "first", "second"]);
    assert.deepEqual(requests.at(-1).tools, ["read_file"]);
  });

  Deno.test(`${provider}: a tool's picture reaches a model that sees, and no other`, async () => {
    await using server = fake(
      () => "A dot",
      provider === "ollama" ? { models: [{ name: "qwen3.5:4b", vision: true }] } : {},
    );
    const calls = ["a", "b"].map((id) => ({ id, ...read(`${id}.png`) }));
    const images = [{ mime: "image/png", base64: PNG.toString("base64") }];
    const results = [{ ...result(calls[0], "A picture"), images }, result(calls[1], "No file")];
    const messages = [user("Look"), assistant({ text: "", calls }), ...results];
    for (const sees of [undefined, false]) {
      const model = await workerFor(server.env, { models: { worker: { model: spec, sees } } });
      await wrapModel(model, accountOf(), instantClock()).complete(ask({ tools: [READ_FILE], messages }));
    }
    assert.deepEqual(server.requests.map(({ images }) => images), [[PNG], []]);
  });

  const STATUSES = [
    [{ status: 400, error: "Bad\nthing \u001b[2J" }, "unusable", /rejected the request \(HTTP 400: Bad thing \[2J\)/],
    [{ status: 400, error: tooLong }, "overflow", /too long/],
    [{ status: 401 }, "settings", /refused the key/],
    [{ status: 402 }, "settings", /Add credit/],
    [{ status: 403 }, "settings", /denied access/],
    [{ status: 413 }, "overflow", /too long/],
    [{ status: 429 }, "transient", /busy/],
    [{ status: 500 }, "transient", /busy/],
    [{ status: 529 }, "transient", /busy/],
    [{ status: 503, headers: { "x-should-retry": "false" } }, "unusable", /rejected/],
  ];
  test("sorts HTTP errors, with one request each", STATUSES.map(([turn]) => turn), async (model, { requests }) => {
    for (const [, failure, pattern] of STATUSES) {
      const error = await failsWith(model.complete(ask()), failure, pattern);
      assert.ok(error.message.includes(spec) && error.options.rejected);
    }
    assert.equal(requests.length, STATUSES.length);
  });

  test("a missing model is named, with the remedy", [], async (_model, server) => {
    const model = await workerFor(server.env, { model: `${provider}/nothing` });
    await failsWith(model.complete(ask()), "settings", /nothing was not found.*(ollama pull nothing|Check the model)/);
  });

  test("a dead server is named, tried twice and not billed", [], async (_model, server) => {
    const [url, account, clock] = [deadUrl(), accountOf(), instantClock()];
    const model = wrapModel(await workerFor({ ...server.env, [address]: url }, { model: spec }), account, clock);
    await failsWith(model.complete(ask()), "unreachable", new RegExp(`Cannot reach ${spec} at ${url}.*${address}`));
    assert.deepEqual(clock.slept, [300]);
    assert.deepEqual(account.entries.map(({ released }) => released), [true, true]);
  });

  test("every attempt is metered", [
    { status: 429, headers: { "retry-after": "7" } },
    { text: "Half", ending: "early" },
    { text: "Whole", usage: { input: 100, output: 10 } },
  ], async (bare) => {
    const [account, clock] = [accountOf(), instantClock()];
    assert.equal((await wrapModel(bare, account, clock).complete(ask())).reply.text, "Whole");
    assert.deepEqual(clock.slept, [7_000, 1_500]);
    const [limited, broken, whole] = account.entries;
    assert.ok(limited.released && broken.charge.estimated && !whole.charge.estimated);
    assert.equal(broken.charge.usd > 0, !bare.info.local);
    assert.equal(whole.charge.usage.input, 100);
  });

  Deno.test(`${provider}: does not follow a redirect`, async () => {
    await using elsewhere = fake([]);
    await using server = fake([{ status: 307, headers: { location: elsewhere.url } }]);
    await failsWith(
      (await workerFor(server.env, { model: spec })).complete(ask()),
      "settings",
      /HTTP 307.*Check the address/,
    );
  });

  for (const moment of ["before its first byte", "in mid-stream"]) {
    /** Calls `interrupt` once the server has fallen silent. */
    const silent = async (options, request, interrupt) => {
      await using server = fake(() =>
        moment === "in mid-stream" ? { text: "Half", ending: "stall" } : new Promise(() => interrupt())
      );
      const model = await workerFor(server.env, { model: spec, ...options });
      return await model.complete(
        ask({ ...request, onProgress: ({ type }) => type === "text" && setTimeout(interrupt) }),
      );
    };

    Deno.test(`${provider}: an abort ends a call ${moment}`, async () => {
      const [controller, reason] = [new AbortController(), new Error("Stopped by the user")];
      await assert.rejects(
        silent({}, { signal: controller.signal }, () => controller.abort(reason)),
        (error) => error === reason,
      );
    });

    Deno.test(`${provider}: silence ${moment} times out`, async () => {
      const clock = manualClock();
      const seconds = provider === "ollama" && moment !== "in mid-stream" ? 600 : 300;
      await failsWith(
        silent({ clock }, {}, clock.expire),
        "transient",
        new RegExp(`sent nothing for ${seconds} seconds`),
      );
    });
  }
}
