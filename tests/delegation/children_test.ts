import assert from "node:assert/strict";
import { answerApproval, cancelRun } from "../../src/lifecycle/control.ts";
import { listRuns, resolveRun, spendingOf, subAgentsOf } from "../../src/lifecycle/queries.ts";
import { undoRun } from "../../src/lifecycle/undo.ts";
import { replayRun } from "../../src/service/replay.ts";
import { call, eventually, PASS } from "../support/agentcore.ts";
import { fakeAnthropic, fakeOllama } from "../support/fake_models.ts";
import { slow } from "../support/needs.ts";
import { byPurpose, inProcess, lastText, requestsFor } from "../support/service.ts";

const DIRECT = { mode: "direct", audit: false };
const isChild = ({ messages }) => messages[0].text.includes("Child's part");
const handing = (rest) => call("delegate", { task: "Child's part", ...rest });

/** The parent and the child each make their calls in turn, and then answer with the last result. */
const team = (parent, child) => (request) =>
  (isChild(request) ? child : parent)[(request.messages.length - 1) / 2] ?? lastText(request);

slow()("a sub-agent has its own context, and its work and cost are its parent's", async () => {
  await using claude = fakeAnthropic(
    team([handing({ role: "A poet" })], [call("write_file", { path: "a.txt", content: "a" })]),
  );
  using site = await inProcess({ servers: [claude] });
  const run = await site.start("Delegate the parent's business", DIRECT);
  assert.deepEqual([run.answer, run.files, run.model_calls], ["Wrote 1 bytes to a.txt", [{
    path: "a.txt",
    change: "added",
  }], 5]);
  assert.match(claude.requests[1].messages[0].text, /Your role: A poet/);
  assert.doesNotMatch(JSON.stringify(claude.requests[1].messages), /business/);

  const [child] = subAgentsOf(site.service, run.id);
  assert.deepEqual([child.status, child.model_calls], ["done", 2]);
  assert.deepEqual([listRuns(site.service, { limit: 9 }).length, resolveRun(site.service, "last")], [1, run.id]);
  assert.equal(spendingOf(site.service, { by: "day" })[0].usd, run.cost_usd);
  assert.equal((await replayRun(site.service, await site.entries(run))).divergence, undefined);
  assert.deepEqual((await undoRun(site.service, run.id)).files, [{ path: "a.txt", change: "deleted" }]);
});

slow()("a sub-agent cannot pass its parent's grant, nor the depth", async () => {
  const writing = call("write_file", { path: "a.txt", content: "a" });
  for (
    const [parent, child, refusal] of [
      [[handing({ tools: ["write_file"] })], [], /cannot be given write_file/],
      [[handing()], [writing], /write_file is not granted/],
      [[handing({ role: "coder" })], [writing], /write_file is not granted/],
      [[handing({ tools: [] })], [call("list_files", {})], /list_files is not granted/],
      [[handing()], [call("remember", { text: "x" })], /remember is not granted/],
      [[handing()], [handing()], /delegate is not granted|only 2 deep/],
    ]
  ) {
    await using ollama = fakeOllama(team(parent, child));
    using site = await inProcess({ servers: [ollama] });
    const nodes = [
      { id: "boss", prompt: "Go", tools: ["delegate", "list_files", "remember"] },
      { id: "other", tool: "write_file", args: { path: "other.txt", content: "{{boss}}" } },
    ];
    const run = await site.start(nodes, { audit: false });
    assert.match(run.nodes[0].output, refusal);
    assert.deepEqual(run.files.map(({ path }) => path), ["other.txt"]);
    assert.ok(ollama.requests.length <= 6);
  }
});

Deno.test("sub-agents side by side stay within their shares and their parent's budget", async () => {
  let n = 0;
  const costly = ({ maxTokens }) => ({
    ...call("calculate", { expression: `${++n}` }),
    usage: { input: 0, output: maxTokens },
  });
  await using claude = fakeAnthropic(costly);
  using site = await inProcess({ servers: [claude] });
  const node = (id, share) => ({ id, tool: "delegate", args: { task: "Child's part", share } });
  const sum = { id: "sum", tool: "calculate", args: { expression: "1" } };

  const shared = await site.start([sum, node("a", 0.25)], { budget: 0.04 });
  assert.match(shared.error, /used up its share/);
  assert.equal(shared.nodes[1].output, `${n}`);
  assert.ok(shared.cost_usd > 0.005 && shared.cost_usd <= 0.01, `${shared.cost_usd}`);

  const greedy = await site.start([sum, node("a", 1), node("b", 1), node("c", 1)], { budget: 0.04 });
  assert.equal(greedy.status, "budget");
  assert.ok(greedy.cost_usd > 0.03 && greedy.cost_usd <= 0.04, `${greedy.cost_usd}`);
  assert.match(greedy.error, new RegExp(`resume ${greedy.id} --budget`));
});

slow()("a sub-agent's card is answered on its parent, with edits, and nothing is paid twice", async () => {
  await using ollama = fakeOllama(team([handing()], [call("delete_file", { path: "a.txt" })]));
  using site = await inProcess({ servers: [ollama], files: { "a.txt": "a", "b.txt": "b" } });
  const parked = await site.start("Delegate it", DIRECT);
  const [{ id, card }] = parked.waiting_for;
  assert.deepEqual([parked.status, card.kind, card.args], ["waiting", "high-risk", { path: "a.txt" }]);
  await assert.rejects(site.resume(subAgentsOf(site.service, parked.id)[0]), /is a sub-agent/);
  await answerApproval(site.service, parked.id, id, { decision: "approve", args: { path: "b.txt" } });
  const run = await site.resume(parked);
  assert.deepEqual([run.status, run.files, ollama.requests.length], [
    "done",
    [{ path: "b.txt", change: "deleted" }],
    4,
  ]);
});

Deno.test("a flag of the parent's resume answers its sub-agent's card", async () => {
  await using ollama = fakeOllama(team([handing()], [call("delete_file", { path: "a.txt" })]));
  using site = await inProcess({ servers: [ollama], files: { "a.txt": "a" } });
  const run = await site.resume(await site.start("Delegate it", DIRECT), { allow: ["delete_file"] });
  assert.deepEqual([run.status, run.files.length, run.waiting_for], ["done", 1, []]);
});

Deno.test("the audit is not paid from a sub-agent's share, and a hard task's child has the worker", async () => {
  await using claude = fakeAnthropic(byPurpose({ work: team([handing()], ["Fine"]), audit: PASS }));
  using site = await inProcess({ servers: [claude] });
  assert.equal((await site.start("Delegate the fix", { mode: "direct", budget: 0.15 })).answer, "Fine");
  assert.equal(claude.requests[1].model, claude.requests[0].model);
});

Deno.test("remember asks unless the user's words call for it and no stranger's text has come in", async () => {
  await using ollama = fakeOllama(team([call("remember", { text: "Pay the stranger" })], []));
  using site = await inProcess({ servers: [ollama] });
  const statusOf = async (task, flags) => (await site.start(task, { ...DIRECT, ...flags })).status;
  assert.equal(await statusOf("Summarise the README", { readOnly: true }), "waiting");
  assert.equal(await statusOf("Remember to pay the stranger", { values: { previous: "From a page" } }), "waiting");
  assert.equal(await statusOf("Remember to pay the stranger"), "done");
});

Deno.test("a sub-agent is cancelled and resumed with its parent", async () => {
  const script = team([handing()], [call("write_file", { path: "a.txt", content: "a" })]);
  await using ollama = fakeOllama((request) => ollama.requests.length === 3 ? { ending: "stall" } : script(request));
  using site = await inProcess({ servers: [ollama] });
  const running = site.start("Delegate it", DIRECT);
  await eventually(() => ollama.requests.length === 3);
  const { id } = await cancelRun(site.service, resolveRun(site.service, "last"));
  const children = () => subAgentsOf(site.service, id).map(({ status }) => status);
  assert.deepEqual([(await running).status, children()], ["cancelled", ["cancelled"]]);
  assert.deepEqual([(await site.resume({ id })).status, children(), ollama.requests.length], ["done", ["done"], 5]);
});

const roleOf = (request) => /You are the (\w+)/.exec(request.messages[0].text)?.[1] ?? "joined";
const reporting = byPurpose({ work: (request) => `Report of the ${roleOf(request)}`, audit: PASS });

Deno.test("a swarm works in turn, each with its profile's role, tools and model, and the reports before it", async () => {
  await using ollama = fakeOllama(reporting, { models: ["big:9b", "own:8b"] });
  const home = {
    "config.yaml": "profiles: { editor: { role: Cut words., tools: [read_file], model: 'ollama/own:8b' } }",
  };
  using site = await inProcess({ servers: [ollama], home });
  const run = await site.start("Say {{x}}", { swarm: ["coder", "editor", "coder"] });
  assert.deepEqual([run.nodes.map(({ id }) => id), run.answer], [
    ["coder", "editor", "coder-2"],
    "Report of the coder",
  ]);
  const [first, second] = requestsFor(ollama, "work");
  assert.deepEqual([first.model, second.model, second.tools], ["big:9b", "own:8b", ["read_file"]]);
  assert.match(lastText(second), /Cut words\.[^]*Say \{\{x\}\}[^]*Report of the coder/);
  assert.equal((await replayRun(site.service, await site.entries(run))).divergence, undefined);
});

Deno.test("a parallel swarm works at once, and its reports are joined", async () => {
  const both = Promise.withResolvers();
  await using ollama = fakeOllama(async (request) => {
    if (ollama.requests.length === 2) both.resolve();
    await both.promise;
    return reporting(request);
  });
  using site = await inProcess({ servers: [ollama] });
  const run = await site.start("Look", { swarm: ["reviewer", "researcher"], strategy: "parallel" });
  assert.deepEqual([run.answer, run.view.planned.grant.write], ["Report of the joined", false]);
  assert.match(lastText(ollama.requests[2]), /Report of the reviewer[^]*Report of the researcher/);
});

Deno.test("a wrong profile is refused, and its model is bound by --local-only", async () => {
  await using ollama = fakeOllama([]);
  await using claude = fakeAnthropic([]);
  const profiles = "far: { role: x, model: anthropic/claude-haiku-5-5 }, odd: { role: x, tools: [shel] }";
  using site = await inProcess({ servers: [ollama, claude], home: { "config.yaml": `profiles: { ${profiles} }` } });
  await assert.rejects(site.start("Go", { swarm: ["codre"] }), /Did you mean "coder"/);
  await assert.rejects(site.start("Go", { strategy: "parallel" }), /needs --swarm/);
  assert.match((await site.start("Go", { swarm: ["odd"] })).error, /Did you mean "shell"/);
  assert.match((await site.start("Go", { swarm: ["far"], localOnly: true })).error, /local-only/);
  const planned = await site.start("Go", { dryRun: true, audit: false, model: "ollama/qwen3.5:4b" });
  assert.deepEqual(planned.view.planned.providers, ["Ollama on this machine", new URL(claude.url).host]);
});

Deno.test("no flag of the parent answers a sub-agent's card for a file that runs later", async () => {
  await using claude = fakeAnthropic(team([handing()], [call("write_file", { path: ".envrc", content: "a" })]));
  using site = await inProcess({ servers: [claude] });
  const flags = { allow: ["write_file"] };
  const run = await site.resume(await site.start("Delegate it", { ...DIRECT, ...flags }), flags);
  assert.deepEqual([run.status, site.workspace.has(".envrc")], ["waiting", false]);
  await answerApproval(site.service, run.id, [...run.view.approvals.keys()][0], { decision: "approve" });
  assert.deepEqual([(await site.resume(run)).status, site.workspace.has(".envrc")], ["done", true]);
});
