import assert from "node:assert/strict";
import { replayRun } from "../../src/service/replay.ts";
import { call } from "../support/agentcore.ts";
import { fakeOllama } from "../support/fake_models.ts";
import { testServer, withServers } from "../support/mcp/peers.ts";
import { slow } from "../support/needs.ts";
import { byPurpose, inProcess, lastText, requestsFor } from "../support/service.ts";

const many = (rest) => withServers({ s: testServer({ EXTRA: "92" }, rest) });
const namesShown = (request) => request.body.tools.map((tool) => tool.function.name);
const external = (names) => names.filter((name) => name.startsWith("s__"));

async function assertReplaysWithoutTheServer(t, run) {
  using elsewhere = await inProcess();
  for (const { service } of [t, elsewhere]) {
    const { divergence, view } = await replayRun(service, await t.entries(run));
    assert.deepEqual([divergence, view.status], [undefined, "done"]);
  }
}

Deno.test("a few MCP tools are all shown", async () => {
  await using ollama = fakeOllama(["Hello."]);
  using t = await inProcess({ home: withServers({ s: testServer() }), servers: [ollama] });
  await t.start("Say hello", { mode: "direct", audit: false });
  assert.equal(external(namesShown(ollama.requests[0])).length, 8);
  assert.ok(!namesShown(ollama.requests[0]).includes("find_tools"));
});

slow()("of 100 tools a model is shown those that fit, and finds and calls the others through the gate", async () => {
  await using ollama = fakeOllama([
    call("find_tools", { query: "zebra" }),
    call("find_tools", { query: "sales report 77" }),
    call("call_tool", { name: "s__report_77", arguments: 3 }),
    call("call_tool", { name: "s__report_77", arguments: '{"region": "EMEA"}' }),
    "Done.",
  ]);
  using t = await inProcess({ home: many(), servers: [ollama] });
  const person = t.person();
  const run = await t.start("Try adding two numbers", { mode: "direct", audit: false }, person);

  const shown = namesShown(ollama.requests[0]);
  assert.deepEqual([external(shown)[0], external(shown).length], ["s__add", 5]);
  for (const request of ollama.requests) assert.deepEqual(namesShown(request), shown);
  const [none, found, malformed, result] = ollama.requests.slice(1).map(lastText);
  assert.match(none, /No tool fits.*s__report_92/);
  assert.match(found, /^Call one with call_tool:\n\{"name":"s__report_77".*"region"/);
  assert.match(malformed, /arguments is an object/);
  assert.match(result, /<untrusted>\s*report 77/);
  assert.deepEqual(person.cards.map(({ tool, args }) => [tool, args]), [["s__report_77", { region: "EMEA" }]]);
  await assertReplaysWithoutTheServer(t, run);
});

Deno.test("the planner is told of the tools that fit its task, and that there are more", async () => {
  const nodes = [{ id: "sum", tool: "s__add", args: { a: 1, b: 2 } }];
  await using ollama = fakeOllama(byPurpose({ plan: JSON.stringify({ goal: "Add", nodes }) }));
  using t = await inProcess({ home: many({ trust: ["add"] }), servers: [ollama] });
  const run = await t.start("Add one and two", { mode: "deep", audit: false });
  assert.equal(run.answer, "3");
  const [{ system }] = requestsFor(ollama, "plan");
  assert.deepEqual(system.match(/s__\w+\(.*/g), ["s__add(a, b): Add two numbers"]);
  assert.match(system, /find and call more, of s \(99 tools\)/);
  await assertReplaysWithoutTheServer(t, run);
});
