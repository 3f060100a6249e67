import assert from "node:assert/strict";
import { CLAUDE } from "../../src/models/router.ts";
import { replayRun } from "../../src/service/replay.ts";
import { vote } from "../../src/small_models/vote.ts";
import { call, PASS, testWithShell } from "../support/agentcore.ts";
import { fakeAnthropic, fakeOllama, fakeOpenAi } from "../support/fake_models.ts";
import { slow } from "../support/needs.ts";
import { inProcess, lastText } from "../support/service.ts";

const DIRECT = { mode: "direct", audit: false };
const python = (code) => `\`\`\`python\n${code}\n\`\`\``;

async function assertReplays(site, run) {
  assert.equal((await replayRun(site.service, await site.entries(run))).divergence, undefined);
}

Deno.test("a vote ends at the lead, when the leader cannot be caught, or at a limit", async () => {
  for (
    const [ballots, rule, leader, taken] of [
      ["aab", { lead: 2 }, "a", 2],
      ["abbbb", { lead: 2 }, "b", 4],
      ["a--a", { lead: 2 }, "a", 4],
      ["aaabb", { lead: Infinity, maxSamples: 5 }, "a", 3],
      ["abcabc", { lead: 2, maxSamples: 3 }, "a", 3],
      ["-----", { lead: 2, maxCalls: 3 }, undefined, 3],
    ]
  ) {
    const counted = await vote({ maxSamples: 9, maxCalls: 9, ...rule }, (turn) => {
      const choice = ballots[turn - 1] === "-" ? undefined : ballots[turn - 1];
      return Promise.resolve({ choice, candidate: choice });
    });
    assert.deepEqual([counted.leader, counted.candidates.length], [leader, taken], ballots);
  }
});

Deno.test("--self-consistency takes the commonest answer, by the number that it ends on", async () => {
  await using ollama = fakeOllama(["It is 41.", "First 6, so $1,200.0 in all.", "I make it 1200"]);
  using site = await inProcess({ servers: [ollama] });
  const run = await site.start("How much?", { ...DIRECT, selfConsistency: 3 });
  assert.deepEqual([run.answer, run.model_calls], ["First 6, so $1,200.0 in all.", 3]);
  const [first, second, third] = ollama.requests.map(({ body }) => body.options);
  assert.deepEqual([first.seed, second.temperature > 0, second.seed === third.seed], [undefined, true, false]);
  await assertReplays(site, run);
});

slow()("votes are paid for, bounded by --max-model-calls, and send Claude no temperature", async () => {
  let n = 0;
  await using claude = fakeAnthropic(() => ({ text: `${++n}`, usage: { input: 0, output: 1000 } }));
  using site = await inProcess({ servers: [claude] });
  const run = await site.start("Pick one", { ...DIRECT, model: CLAUDE.cheap, selfConsistency: 9, maxModelCalls: 3 });
  assert.deepEqual([run.answer, run.model_calls, run.cost_usd], ["1", 3, 0.0015]);
});

Deno.test("--tool-vote makes only the call that gets ahead", async () => {
  const right = call("write_file", { path: "right.txt", content: "x" });
  const reordered = call("write_file", { content: "x", path: "right.txt" });
  const wrong = call("write_file", { path: "wrong.txt", content: "x" });
  await using ollama = fakeOllama([wrong, right, "No call", reordered, right, "Done."]);
  using site = await inProcess({ servers: [ollama] });
  const run = await site.start("Do it", { ...DIRECT, toolVote: true });
  assert.deepEqual([run.answer, run.files], ["Done.", [{ path: "right.txt", change: "added" }]]);
  await assertReplays(site, run);
});

Deno.test("--strict-json asks again once, and then fails", async () => {
  await using ollama = fakeOllama(["Sure: {}", '```json\n{"a": 1}\n```', "[1]", "Sorry"]);
  using site = await inProcess({ servers: [ollama] });
  assert.equal((await site.start("Say", { ...DIRECT, strictJson: true })).answer, '{"a": 1}');
  assert.match(ollama.requests[0].messages[0].text, /one JSON object/);
  const failed = await site.start("Say", { ...DIRECT, strictJson: true });
  assert.deepEqual([failed.status, failed.error], ["failed", "The answer is not one JSON object (--strict-json)."]);
});

Deno.test("a resume gives --strict-json its second try back", async () => {
  await using ollama = fakeOllama(["No JSON", { status: 400 }, "Still none", '{"a": 1}']);
  using site = await inProcess({ servers: [ollama] });
  const failed = await site.start("Say", { ...DIRECT, strictJson: true });
  assert.equal(failed.status, "failed");
  assert.equal((await site.resume(failed)).answer, '{"a": 1}');
});

slow(testWithShell)("--code-check sends failing code back, and leaves the workspace alone", async () => {
  const [broken, mended] = ["print(totl)", "open('made.txt', 'w').write(open('given.txt').read())"].map(python);
  await using ollama = fakeOllama([broken, mended, broken, broken]);
  using site = await inProcess({ servers: [ollama], files: { "given.txt": "x" } });
  const run = await site.start("Show me code", { ...DIRECT, codeCheck: true, yes: false });
  assert.deepEqual([run.status, run.answer], ["done", mended]);
  assert.match(lastText(ollama.requests[1]), /NameError: name 'totl'/);
  assert.deepEqual([...Deno.readDirSync(site.workspace.path)].map(({ name }) => name), ["given.txt"]);
  await assertReplays(site, run);
  assert.match((await site.start("Show me code", { ...DIRECT, codeCheckMaxIters: 1 })).error, /--code-check.*totl/);
});

Deno.test("--summary-lines shows the head and tail, and the whole is kept unless the settings say no", async () => {
  const files = { "long.txt": "1\n2\n3\n4\n5\n6\n7\n" };
  await using ollama = fakeOllama(({ messages }) =>
    messages.length > 1 ? "Ok" : call("read_file", { path: "long.txt" })
  );
  using site = await inProcess({ servers: [ollama], files });
  await site.start("Read", { ...DIRECT, summaryLines: 3 });
  const [, path] = /^1\n\[… 4 lines cut; all of it is in (\S+) …\]\n6\n7$/.exec(lastText(ollama.requests[1]));
  assert.equal(Deno.readTextFileSync(path), files["long.txt"]);

  const env = { AGENTCORE_SUMMARY_LINES: "2", AGENTCORE_KEEP_RAW_TOOL_OUTPUT: "false" };
  using other = await inProcess({ servers: [ollama], files, env });
  await other.start("Read", DIRECT);
  assert.equal(lastText(ollama.requests[3]), "1\n[… 5 lines cut …]\n7");
});

Deno.test("a model with no tool support calls tools through a schema, with no flag", async () => {
  const turns = () => ['{"tool": "calculate", "args": {"expression": "6 * 7"}}', '{"answer": "It is 42."}', PASS];
  await using ollama = fakeOllama(turns(), { models: [{ name: "gemma3:12b", tools: false }] });
  await using server = fakeOpenAi(turns(), { key: null, models: ["own"] });
  const home = { "config.yaml": `models: { cheap: { model: openai/own, base_url: "${server.url}", tools: false } }` };
  for (const [fake, options] of [[ollama, { servers: [ollama] }], [server, { home }]]) {
    using site = await inProcess(options);
    const run = await site.start("Work it out", { mode: "direct" });
    assert.deepEqual([run.answer, run.audit.verdict], ["It is 42.", "pass"], run.error);
    const { tools, schema, system, messages } = fake.requests[1];
    assert.deepEqual(tools, []);
    assert.ok(schema.anyOf.some(({ properties }) => properties.tool?.enum[0] === "read_file"));
    assert.match(system, /- read_file\(path, start_line\?, end_line\?, encoding\?\)/);
    assert.equal(messages.at(-1).text, "calculate gave:\n42");
  }
});

Deno.test("--no-aids shows every tool and no preview, and rescues no call from text", async () => {
  const asText = '{"name": "read_file", "arguments": {"path": "a.txt"}}';
  await using ollama = fakeOllama([asText], { models: ["tiny:1b"] });
  using site = await inProcess({ servers: [ollama], files: { "a.txt": "the content" } });
  assert.equal((await site.start("Look at a.txt", { ...DIRECT, aids: false })).answer, asText);
  const [{ tools, messages, body }] = ollama.requests;
  assert.ok(tools.includes("draft_email"));
  assert.doesNotMatch(messages[0].text, /the content/);
  assert.equal(body.options.repeat_penalty, undefined);
});
