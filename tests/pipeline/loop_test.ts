import assert from "node:assert/strict";
import { sendMessage } from "../../src/lifecycle/control.ts";
import { replayRun } from "../../src/service/replay.ts";
import { call, PASS } from "../support/agentcore.ts";
import { fakeAnthropic, fakeOllama } from "../support/fake_models.ts";
import { slow } from "../support/needs.ts";
import { byPurpose, inProcess, lastText, requestsFor } from "../support/service.ts";

const DIRECT = { mode: "direct", audit: false };
const endless = () => {
  let n = 0;
  return (request) =>
    /Call no more tools/.test(lastText(request)) ? "I got to 4." : call("calculate", { expression: `${++n} + 1` });
};

slow()("the loop stops at each of its bounds, with the reason and a closing report", async () => {
  for (
    const [flag, requests, reason] of [["maxSteps", 3, /3 steps/], ["maxModelCalls", 3, /3 model calls/], [
      "maxToolCalls",
      4,
      /3 tool calls/,
    ]]
  ) {
    await using ollama = fakeOllama(endless());
    using site = await inProcess({ servers: [ollama] });
    const run = await site.start("count", { mode: "direct", [flag]: 3 });
    assert.deepEqual([run.status, run.answer, ollama.requests.length], ["failed", "I got to 4.", requests + 1]);
    assert.match(run.error, reason);
  }
});

Deno.test("a model that never answers is stopped by the node's time limit", async () => {
  await using ollama = fakeOllama([{ text: "Let me", ending: "stall" }]);
  using site = await inProcess({ servers: [ollama], home: { "config.yaml": "node_timeout: 0.5" } });
  assert.match((await site.start("think", DIRECT)).error, /time limit/);
});

Deno.test("a loop that repeats a call or an error is warned, then stopped", async () => {
  await using same = fakeOllama((request) =>
    /Call no more tools/.test(lastText(request)) ? "I found nothing." : call("list_files", {})
  );
  using site = await inProcess({ servers: [same] });
  const run = await site.start("look", DIRECT, site.person(() => assert.fail("Nobody is asked to go on with a loop.")));
  assert.match(run.error, /repeating the same list_files call/);
  assert.deepEqual([run.answer, same.requests.length], ["I found nothing.", 4]);
  assert.equal((await replayRun(site.service, await site.entries(run))).divergence, undefined);
  assert.match(lastText(same.requests[2]), /made this call before/);

  let n = 0;
  await using wrong = fakeOllama(() => call("read_file", { name: `file ${++n}` }));
  using other = await inProcess({ servers: [wrong] });
  const stopped = await other.start("look", DIRECT);
  assert.match(stopped.error, /same error kept repeating/);
  assert.ok(!stopped.answer, "A model that gives no report leaves no answer.");
});

Deno.test("a wrong call is answered with how to correct it, and is never run", async () => {
  await using claude = fakeAnthropic([
    call("write_fiel", {}),
    call("write_file", { path: "a.txt" }),
    call("write_file", { path: "../out.txt", content: "x" }),
    { calls: [{ name: "write_file", args: { path: "cut.txt", content: "a long text" } }], cutOff: true },
    "I give up.",
  ]);
  using site = await inProcess({ servers: [claude] });
  const run = await site.start("try", DIRECT);
  const answers = claude.requests.slice(1).map(lastText);
  [
    /Did you mean "write_file"/,
    /content: missing.*write_file\(path, content\b/,
    /outside the workspace/,
    /output limit/,
  ]
    .forEach((pattern, index) => assert.match(answers[index], pattern));
  assert.deepEqual([run.status, run.files], ["done", []]);
});

Deno.test("a node cannot call a tool that it was not given", async () => {
  await using ollama = fakeOllama([call("write_file", { path: "a", content: "a" }), "no"]);
  using site = await inProcess({ servers: [ollama] });
  await site.start([{ id: "a", prompt: "go", tools: ["calculate"] }, {
    id: "b",
    tool: "write_file",
    args: { path: "b", content: "" },
  }], DIRECT);
  assert.deepEqual(ollama.requests[0].tools, ["calculate"]);
  assert.match(lastText(ollama.requests[1]), /not granted/);
  assert.ok(!site.workspace.has("a"));
});

Deno.test("a large output reaches the model as head, tail and a file that it can read", async () => {
  const lines = Array.from({ length: 3000 }, (_, n) => `line ${n + 1}`);
  await using ollama = fakeOllama((request) => {
    if (request.messages.length === 1) return call("regex_extract", { text: lines.join("\n"), pattern: ".+" });
    const path = /all of it is in (\S+)/.exec(lastText(request))?.[1];
    return path ? call("read_file", { path, start_line: 1500, end_line: 1500 }) : lastText(request);
  });
  using site = await inProcess({ servers: [ollama], home: { "config.yaml": "max_tool_output_chars: 4000" } });
  assert.match((await site.start("look", DIRECT)).answer, /line 1500/);
  const shown = lastText(ollama.requests[1]);
  assert.ok(shown.length < 4500 && shown.startsWith("line 1\n") && shown.endsWith("line 3000"));
});

Deno.test("trimming drops whole turns and keeps the goal, in a way that Claude accepts", async () => {
  const turns = [1, 2, 3, 4].map((n) => ({ thinking: "hm", ...call("calculate", { expression: `${n} * 100` }) }));
  await using claude = fakeAnthropic([...turns, "done"]);
  using site = await inProcess({ servers: [claude] });
  assert.equal((await site.start("the goal", { ...DIRECT, maxTurns: 2 })).status, "done");
  const { messages } = claude.requests.at(-1);
  assert.match(messages[0].text, /the goal/);
  assert.deepEqual(messages.filter(({ role }) => role === "tool").map(({ text }) => text), ["300", "400"]);
});

Deno.test("a prompt that cannot fit the window is refused before it is sent", async () => {
  await using ollama = fakeOllama([], { models: [{ name: "small", window: 4096 }] });
  using site = await inProcess({ servers: [ollama] });
  assert.match((await site.start("word ".repeat(20_000), DIRECT)).error, /has room for/);
});

Deno.test("cheap work goes to Ollama and the audit to Claude", async () => {
  await using ollama = fakeOllama(["Paris"]);
  await using claude = fakeAnthropic([PASS]);
  using site = await inProcess({ servers: [ollama, claude] });
  const run = await site.start("What is the capital of France?");
  assert.deepEqual([run.answer, run.audit.by, run.model_calls], ["Paris", "anthropic/claude-opus-5-6", 3]);
  assert.deepEqual(run.view.planned.providers.length, 2);
  assert.ok(run.cost_usd > 0);
});

Deno.test("a failed local attempt moves up, visibly, unless the run is local-only", async () => {
  await using ollama = fakeOllama(() => call("list_files", {}));
  await using claude = fakeAnthropic(byPurpose({ work: "Nothing is here.", audit: PASS }));
  using site = await inProcess({ servers: [ollama, claude] });
  const run = await site.start("look around");
  assert.equal(run.answer, "Nothing is here.");
  assert.equal(requestsFor(claude, "work")[0].model, "claude-sonnet-5-6");
  assert.deepEqual((await site.entries(run, "retry.decided")).map(({ kind, granted }) => [kind, granted]), [[
    "move-up",
    true,
  ]]);

  claude.requests.length = 0;
  assert.equal((await site.start("look around", { localOnly: true })).status, "failed");
  assert.deepEqual(claude.requests, []);
});

Deno.test("--local-only binds every stage, whatever the settings name", async () => {
  const plan = JSON.stringify({ nodes: [{ id: "a", prompt: "Say hello", tools: [] }] });
  await using ollama = fakeOllama(
    byPurpose({ classify: '{"kind": "project"}', plan, work: "hello", audit: PASS }),
  );
  await using claude = fakeAnthropic([]);
  const config = "models: { worker: anthropic/claude-sonnet-5-6, auditor: anthropic/claude-opus-5-6 }";
  using site = await inProcess({ servers: [ollama, claude], home: { "config.yaml": config } });
  const run = await site.start("think, and then say hello", { localOnly: true, mode: "deep" });
  assert.deepEqual([run.status, run.model_calls, run.cost_usd], ["done", 3, 0]);
});

Deno.test("what the user types meanwhile reaches the model and the auditor", async () => {
  let id;
  await using ollama = fakeOllama(byPurpose({
    audit: PASS,
    async work(request) {
      if (request.messages.length > 1) return "Bonjour";
      await sendMessage(site.service, id, "in French");
      return "Hello";
    },
  }));
  using site = await inProcess({ servers: [ollama] });
  const run = await site.start("greet me", {}, { onStart: (view) => id = view.id });
  assert.equal(run.answer, "Bonjour");
  assert.match(lastText(requestsFor(ollama, "audit")[0]), /greet me\nin French/);
});
