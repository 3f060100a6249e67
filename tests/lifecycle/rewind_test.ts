import assert from "node:assert/strict";
import { familyOf, viewRun } from "../../src/lifecycle/queries.ts";
import { replayRun } from "../../src/service/replay.ts";
import { rewindRun } from "../../src/lifecycle/rewind.ts";
import { openService } from "../../src/service/service.ts";
import { exportTrace, parseTrace } from "../../src/lifecycle/trace.ts";
import { diffRun, undoRun } from "../../src/lifecycle/undo.ts";
import { call, shell, statuses, testWithShell, write } from "../support/agentcore.ts";
import { fakeOllama } from "../support/fake_models.ts";
import { inProcess, lastText, UNATTENDED } from "../support/service.ts";
import { answerCards } from "../support/story.ts";

const rewind = async (site, { id }, node, options) =>
  site.result(await rewindRun(site.service, id, { node, ...options }, UNATTENDED));
const add = (id, needs, rest) => ({
  id,
  tool: "edit_file",
  args: { path: "log", old: ".", new: `${id}.` },
  needs,
  ...rest,
});
const CHAIN = [add("a", [], { checks: [{ file: "log" }] }), add("b", ["a"]), add("c", ["b"])];
const files = { log: "." };
const ran = async (site, run) =>
  (await site.entries(run, "node.finished")).filter((end) => !end.inherited).map(({ node }) => node);

Deno.test("a fork restores the files, keeps earlier results, reruns the rest and leaves the first run alone", async () => {
  using site = await inProcess({ files });
  const run = await site.start(CHAIN);
  const before = await site.entries(run);
  const fork = await rewind(site, run, "b", { args: { new: "B." } });
  assert.deepEqual([site.workspace.read("log"), await ran(site, fork), fork.audit.verdict], [
    "aBc.",
    ["b", "c"],
    "pass",
  ]);
  assert.deepEqual(await site.entries(run), before);
  assert.equal((await replayRun(site.service, await site.entries(fork))).divergence, undefined);

  const sibling = await rewind(site, run, "c");
  assert.equal(site.workspace.read("log"), "abc.", "a fork's changes are not the user's");
  const grandchild = await rewind(site, fork, "a", { args: { new: "A." } });
  assert.equal(site.workspace.read("log"), "ABc.");
  assert.deepEqual(
    familyOf(site.service, run.view).map(({ id, parent }) => [id, parent?.run]),
    [[run.id, undefined], [fork.id, run.id], [sibling.id, run.id], [grandchild.id, fork.id]],
  );
  await undoRun(site.service, grandchild.id);
  assert.equal(site.workspace.read("log"), "abc.", "undoing a fork undoes its rewinding too");
});

Deno.test("rewind refuses to overwrite a later edit, and leaves no run behind", async () => {
  using site = await inProcess({ files });
  const run = await site.start(CHAIN);
  site.workspace.write("log", "mine.");
  await assert.rejects(rewind(site, run, "b"), /later changes to "log"/);
  await assert.rejects(rewind(site, run, "bb"), /no node "bb"/);
  await assert.rejects(rewind(site, run, "b", { tool: "write_fil" }), /write_file/);
  await assert.rejects(rewind(site, run, "b", { args: { old: 5, extra: 1 } }), /extra|old/);
  assert.deepEqual([site.workspace.read("log"), familyOf(site.service, run.view).length], ["mine.", 1]);
  await rewind(site, run, "b", { force: true });
  assert.equal(site.workspace.read("log"), "abc.");
});

Deno.test("in a fork, high-risk calls ask again, and so does a plan that needs more", async () => {
  using site = await inProcess({ files });
  const run = await site.start([add("a", []), add("b", ["a"], { risk: "high" })], { yes: false }, site.person());
  const fork = await rewind(site, run, "b");
  assert.deepEqual([fork.waiting_for.map(({ card }) => card.kind), site.workspace.read("log")], [["high-risk"], "a."]);
  const wider = await rewind(site, run, "a", { tool: "write_file", args: { path: "new", content: "" } });
  assert.deepEqual(wider.waiting_for.map(({ card }) => card.kind), ["plan"]);
});

Deno.test("rewinding a prompt pays only for that node", async () => {
  await using ollama = fakeOllama((request) => `(${lastText(request)})`);
  using site = await inProcess({ servers: [ollama] });
  const run = await site.start([{ id: "a", prompt: "one", tools: [] }, { id: "b", prompt: "two {{a}}", tools: [] }], {
    audit: false,
  });
  const fork = await rewind(site, run, "b", { prompt: "three {{a}}" });
  assert.deepEqual([fork.answer, fork.model_calls, ollama.requests.length], ["(three (one))", 1, 3]);
  const bare = await rewind(site, run, "b", { prompt: "four" });
  assert.equal(bare.answer, "(four\n\n(one))", "a prompt that names no input keeps those of the old one");
});

Deno.test("a direct task can be rewound with another prompt", async () => {
  await using ollama = fakeOllama(
    ["x", "y"].flatMap((
      name,
    ) => [call("write_file", { path: `${name}.txt`, content: name }), "ok", '{"verdict":"pass"}']),
  );
  using site = await inProcess({ servers: [ollama] });
  const run = await site.start("write x.txt", { yes: false }, site.person());
  const fork = await rewind(site, run, "task", { prompt: "write y.txt" });
  assert.deepEqual([fork.status, fork.files], ["done", [{ path: "x.txt", change: "deleted" }, {
    path: "y.txt",
    change: "added",
  }]]);
});

testWithShell("a node that was writing when the chosen one began is run again too", async () => {
  using site = await inProcess();
  const run = await site.start([
    shell("slow", "echo slow >> one; until [ -f two ]; do sleep 0.02; done"),
    shell("first", "until [ -f one ]; do sleep 0.02; done"),
    shell("second", "echo second >> two", { needs: ["first"] }),
  ]);
  const fork = await rewind(site, run, "second");
  assert.deepEqual((await ran(site, fork)).sort(), ["first", "second", "slow"]);
  assert.deepEqual([site.workspace.read("one"), site.workspace.read("two")], ["slow\n", "second\n"]);
});

Deno.test("what the user changes while a run is parked is never undone", async () => {
  using site = await inProcess({ files: { old: "old", mine: "1" } });
  const run = await site.start([write("a", "a", "a"), {
    id: "b",
    tool: "delete_file",
    args: { path: "old" },
    needs: ["a"],
  }]);
  site.workspace.write("mine", "2");
  await answerCards(site, run.view);
  assert.deepEqual(statuses(await site.resume(run)), { a: "done", b: "done" });
  assert.deepEqual((await diffRun(site.service, run.id)).files.map(({ path }) => path), ["a", "old"]);
  await undoRun(site.service, run.id);
  assert.deepEqual([site.workspace.read("mine"), site.workspace.read("old"), site.workspace.has("a")], [
    "2",
    "old",
    false,
  ]);
});

Deno.test("a run that was undone cannot go on until the undo is undone", async () => {
  using site = await inProcess();
  const run = await site.start([write("a", "a", "a"), write("b", "b", "b", { needs: ["a"], risk: "high" })]);
  await undoRun(site.service, run.id);
  await assert.rejects(site.resume(run), /was undone/);
  await undoRun(site.service, run.id);
  assert.equal(viewRun(site.service, run.id).undone, false);
  assert.equal((await site.resume(run, { allow: ["write_file"] })).files.length, 2);
});

Deno.test("a run cannot go on over a fork's files until the fork is undone", async () => {
  using site = await inProcess();
  const run = await site.start([write("a", "a", "a"), write("b", "b", "b", { needs: ["a"], risk: "high" })]);
  const fork = await rewind(site, run, "a", { args: { path: "other" } });
  await assert.rejects(answerCards(site, run.view), new RegExp(`agentcore undo ${fork.id}`));
  await undoRun(site.service, fork.id);
  assert.equal((await site.resume(run, { allow: ["write_file"] })).status, "done");
});

Deno.test("a secret that is added to the settings later does not make a replay diverge", async () => {
  await using ollama = fakeOllama([call("read_file", { path: "in" }), "ok"]);
  using site = await inProcess({ servers: [ollama], files: { in: "correct-horse-battery" } });
  const run = await site.start("look", { audit: false });
  using later = await openService({ ...site.environment, NEW_TOKEN: "correct-horse-battery" });
  const trace = await exportTrace(later, run.id);
  assert.ok(!trace.includes("horse"));
  for (const entries of [await site.entries(run), parseTrace(trace, "trace")]) {
    assert.equal((await replayRun(later, entries)).divergence, undefined);
  }
});
