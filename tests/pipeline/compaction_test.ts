import assert from "node:assert/strict";
import { sendMessage } from "../../src/lifecycle/control.ts";
import { replayRun } from "../../src/service/replay.ts";
import { call } from "../support/agentcore.ts";
import { fakeAnthropic } from "../support/fake_models.ts";
import { isSummary, longJob } from "../support/long_job.ts";
import { inProcess } from "../support/service.ts";

const DIRECT = { mode: "direct", audit: false };
const RULE = "Never touch the Müller account.";
const withWindow = (tokens) => ({
  "config.yaml": `models: { cheap: { model: anthropic/claude-sonnet-5-6, context_window: ${tokens} } }`,
});
const allText = (request) => request.messages.map(({ text }) => text).join("\n");
const thinking = (turn) => typeof turn === "string" ? turn : { thinking: "hm", ...turn };

async function assertReplays(site, run) {
  assert.equal((await replayRun(site.service, await site.entries(run))).divergence, undefined);
}

for (const [how, flags] of [["summarised", {}], ["dropped by --max-turns", { maxTurns: 2 }]]) {
  Deno.test(`the goal, AGENTS.md and what the user typed stay when old turns are ${how}`, async () => {
    const { files, script } = longJob(22);
    let id;
    await using claude = fakeAnthropic(async (request) => {
      if (claude.requests.length === 2) await sendMessage(site.service, id, RULE);
      if (claude.requests.length === 1) return { text: "Turn 0.", ...call("ask_user", { question: "Which year?" }) };
      return thinking(script(request));
    });
    using site = await inProcess({
      servers: [claude],
      home: withWindow(16_000),
      files: { ...files, "AGENTS.md": "Use tabs." },
    });
    const person = site.person(() => ({ decision: "approve", text: "The year 1987" }));
    const run = await site.start("Go through it all", { ...DIRECT, ...flags }, {
      ...person,
      onStart: (view) => id = view.id,
    });
    assert.equal(run.answer, "Finished at turn 22.");
    const last = allText(claude.requests.at(-1));
    for (const words of ["Go through it all", "Use tabs.", RULE, "The year 1987"]) {
      assert.ok(last.includes(words), words);
    }
    assert.doesNotMatch(last, /Line 21 of/);
    if (!flags.maxTurns) assert.match(last, /The ledger is being read in order/);
    assert.equal(run.model_calls, claude.requests.length);
    await assertReplays(site, run);

    await site.start("Once more", { ...DIRECT, after: run.id, maxSteps: 1 });
    const followUp = allText(claude.requests.findLast((request) => !isSummary(request)));
    for (const words of ["Go through it all", RULE, "The year 1987"]) assert.ok(followUp.includes(words), words);
  });
}

Deno.test("when the provider says that the prompt is too long, the conversation is compacted and goes on", async () => {
  const { files, script } = longJob(14);
  await using claude = fakeAnthropic((request) =>
    allText(request).length > 18_000
      ? { status: 400, error: "prompt is too long: 9000 tokens > 8000 maximum" }
      : thinking(script(request))
  );
  using site = await inProcess({ servers: [claude], files });
  const run = await site.start("Go through it all", DIRECT);
  assert.equal(run.answer, "Finished at turn 14.");
  assert.ok(claude.requests.some(isSummary));
  assert.deepEqual(await site.entries(run, "retry.decided"), []);
  await assertReplays(site, run);
});

Deno.test("one turn that is larger than the window is shortened", async () => {
  const names = ["a", "b", "c", "d", "e", "f"];
  const files = Object.fromEntries(names.map((name) => [name, `${name} begins\n${"1234567\n".repeat(1500)}`]));
  const reads = { thinking: "hm", calls: names.map((path) => ({ name: "read_file", args: { path } })) };
  await using claude = fakeAnthropic([reads, "Read."]);
  using site = await inProcess({ servers: [claude], home: withWindow(16_000), files });
  const run = await site.start("Read them", DIRECT);
  assert.equal(run.answer, "Read.");
  const results = claude.requests[1].messages.filter(({ role }) => role === "tool");
  assert.deepEqual(results.map(({ text }) => /^(\w) begins[^]*characters cut/.exec(text)?.[1]), names);
  await assertReplays(site, run);
});

Deno.test("thinking goes back to the model, unless the tools or the prompt have changed since", async () => {
  const sum = thinking(call("calculate", { expression: "1 + 1" }));
  await using claude = fakeAnthropic([sum, { status: 400 }, thinking(call("list_files", {})), "Two."]);
  using site = await inProcess({ servers: [claude] });
  const run = await site.start("add", { ...DIRECT, model: "anthropic/claude-sonnet-5-6" });
  const { tools } = site.service;
  tools.set("read_file", { ...tools.get("read_file"), description: "As a later version words it." });
  assert.equal((await site.resume(run)).answer, "Two.");
  const blocks = claude.requests.map(({ body }) => JSON.stringify(body.messages).split('"signature"').length - 1);
  assert.deepEqual(blocks, [0, 1, 0, 1]);
});
