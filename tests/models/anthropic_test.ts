import assert from "node:assert/strict";
import { wrapModel } from "../../src/models/wrap_model.ts";
import { fakeAnthropic } from "../support/fake_models.ts";
import { accountOf, ask, assistant, failsWith, instantClock, READ_FILE, result, user, workerFor } from "./setup.ts";

const READ = { calls: [{ name: "read_file", args: { path: "a.txt" } }] };
const thinkingIn = ({ body }) => body.messages.map(({ content }) => content.some(({ type }) => type === "thinking"));

async function takeTurn(model, messages, system = "Be brief.") {
  const { reply } = await model.complete(ask({ system, messages, tools: [READ_FILE] }));
  return [...messages, assistant(reply), result(reply.calls[0], "A")];
}

Deno.test("the prompt is marked for caching, and cached tokens are counted apart", async () => {
  const usage = { input: 10, output: 5, cacheRead: 900, cacheWrite: 80 };
  await using server = fakeAnthropic([{ text: "Hi", usage }]);
  assert.deepEqual((await (await workerFor(server.env)).complete(ask({ tools: [READ_FILE] }))).usage, usage);
  const [{ body }] = server.requests;
  assert.deepEqual([body.cache_control, body.system[0].cache_control], [{ type: "ephemeral" }, { type: "ephemeral" }]);
});

Deno.test("empty thinking goes back to its model, and to no other", async () => {
  await using server = fakeAnthropic(() => READ);
  const sonnet = await workerFor(server.env);
  const messages = await takeTurn(sonnet, await takeTurn(sonnet, [user("Go")]));
  assert.deepEqual(thinkingIn(server.requests[1]), [false, true, false]);
  await takeTurn(await workerFor(server.env, { model: "anthropic/claude-opus-5-6" }), messages);
  assert.ok(!thinkingIn(server.requests[2]).includes(true));
});

Deno.test("after the prefix changes, the old thinking is dropped for good and the new is kept", async () => {
  await using server = fakeAnthropic(() => READ);
  const model = await workerFor(server.env);
  const before = await takeTurn(model, [user("Go")]);
  await takeTurn(model, await takeTurn(model, before, "Changed."), "Changed.");
  assert.deepEqual(thinkingIn(server.requests[1]), [false, false, false]);
  assert.deepEqual(thinkingIn(server.requests[2]), [false, false, false, true, false]);
});

Deno.test("the resend without thinking happens once", async () => {
  await using server = fakeAnthropic(() => ({
    status: 400,
    error: `${"Long. ".repeat(20)}bound to a different conversation`,
  }));
  await failsWith((await workerFor(server.env)).complete(ask()), "unusable", /rejected/);
  assert.equal(server.requests.length, 2);
});

Deno.test("a turn whose calls were rescued or cut off can still be sent back", async () => {
  await using server = fakeAnthropic([
    { text: '{"name":"read_file","arguments":{}}' },
    { ...READ, cutOff: true },
    "Done",
  ]);
  const model = wrapModel(await workerFor(server.env), accountOf(), instantClock());
  const messages = await takeTurn(model, [user("Go")]);
  const { reply } = await model.complete(ask({ messages, tools: [READ_FILE] }));
  const last = await model.complete(
    ask({ messages: [...messages, assistant(reply), user("Shorter")], tools: [READ_FILE] }),
  );
  assert.equal(last.reply.text, "Done");
});

Deno.test("a reply that broke its schema is dropped, paid for and asked again; a refusal is final", async () => {
  const usage = { input: 1_000, output: 100 };
  await using server = fakeAnthropic([{ ...READ, stop: "schema_enforcement_failed", usage }, {
    text: "No",
    stop: "refusal",
    usage,
  }]);
  const account = accountOf();
  await failsWith(
    wrapModel(await workerFor(server.env), account, instantClock()).complete(ask()),
    "unusable",
    /refused/,
  );
  assert.deepEqual(account.entries.map(({ charge }) => [charge.usd, charge.estimated]), [[0.003, false], [
    0.003,
    false,
  ]]);
});

Deno.test("a spending limit is not waited for, and a ramp limit is", async () => {
  await using server = fakeAnthropic([{ status: 429, code: "enforced_spend_limit_reached" }, {
    status: 429,
    code: "ramp_limit_exceeded",
  }]);
  const model = await workerFor(server.env);
  await failsWith(model.complete(ask()), "settings", /spending limit/);
  await failsWith(model.complete(ask()), "transient", /busy/);
});

Deno.test("nothing is sent that the model rejects, and a new stop reason is tolerated", async () => {
  await using server = fakeAnthropic([{ text: "Hi", stop: "something_new" }]);
  const worker = { model: "anthropic/claude-haiku-4-5", temperature: 0.2, base_url: `${server.url}/v1/` };
  assert.equal((await (await workerFor(server.env, { models: { worker } })).complete(ask())).reply.text, "Hi");
});
