import assert from "node:assert/strict";
import { pathToFileURL } from "node:url";
import { answerOf, permissionRequest } from "../../src/acp/cards.ts";
import { diffsOf } from "../../src/acp/tool_calls.ts";
import { Card } from "../../src/protocol/approval.ts";
import { listRuns } from "../../src/service/history.ts";
import { diffRun } from "../../src/service/undo.ts";
import { call, eventually, PASS, write } from "../support/agentcore.ts";
import { editorFor } from "../support/editor.ts";
import { fakeAnthropic, fakeOllama } from "../support/fake_models.ts";
import { slow } from "../support/needs.ts";
import { byPurpose, inProcess, lastText } from "../support/service.ts";

const statuses = (t) => listRuns(t.service, { limit: 10 }).map(({ status }) => status);
const diffsIn = (updates) => updates.flatMap(({ content }) => content ?? []).filter(({ type }) => type === "diff");
const ask = call("ask_user", { question: "Which colour?", options: ["red", "blue"] });

slow()("a prompt streams its answer once, with its plan, card, diffs, verdict and cost", async () => {
  const work = [
    call("read_file", { path: "a.txt" }),
    call("edit_file", { path: "a.txt", old: "two", new: "2" }),
    call("write_file", { path: "a.txt", content: "1\n2\n" }),
    "I changed the words to digits, as you asked.",
  ];
  await using claude = fakeAnthropic(byPurpose({ work, audit: PASS }));
  using t = await inProcess({ files: { "a.txt": "one\ntwo\n" }, servers: [claude] });
  await using editor = await editorFor(t, undefined, { audit: undefined });
  assert.equal(await editor.prompt(await editor.open(), "Use digits"), "end_turn");

  assert.equal(t.workspace.read("a.txt"), "1\n2\n");
  assert.ok(editor.of("agent_message_chunk").length > 3);
  assert.match(editor.said(), /^I changed the words to digits, as you asked\.\n\n```\n✓ done · audit pass[^{]*$/);
  assert.deepEqual(editor.of("plan").at(-1).entries.map(({ status }) => status), ["completed"]);
  assert.deepEqual(editor.requests[0].options.map(({ kind }) => kind), ["allow_once", "allow_always", "reject_once"]);
  const path = t.workspace.join("a.txt");
  const edit = { type: "diff", path, oldText: "two", newText: "2" };
  const whole = { type: "diff", path, oldText: "one\ntwo\n", newText: "1\n2\n" };
  assert.deepEqual(diffsIn([editor.requests[0].toolCall]), [edit]);
  assert.deepEqual(diffsIn(editor.of("tool_call_update")), [edit, whole]);
  assert.deepEqual(diffsIn(editor.of("tool_call").slice(-1)), [whole]);
  const [{ cost_usd }] = listRuns(t.service, { limit: 1 });
  assert.ok(cost_usd > 0);
  assert.deepEqual(editor.of("usage_update").at(-1).cost, { amount: cost_usd, currency: "USD" });
});

slow()("a card that is refused, dismissed or answered wrongly allows nothing", async () => {
  for (const [choice, stopReason] of [["refuse", "end_turn"], [undefined, "cancelled"], ["nonsense", "cancelled"]]) {
    const writing = call("write_file", { path: "a.txt", content: "a" });
    await using ollama = fakeOllama(({ messages }) => messages.at(-1).role === "tool" ? "I may not." : writing);
    using t = await inProcess({ servers: [ollama] });
    await using editor = await editorFor(t, () => choice);
    assert.equal(await editor.prompt(await editor.open(), "Write a.txt"), stopReason);
    assert.deepEqual([...Deno.readDirSync(t.workspace.path)], []);
  }
});

Deno.test("a question is answered by an option, or by the next prompt", async () => {
  await using claude = fakeAnthropic([ask, ask, "Painted."]);
  using t = await inProcess({ servers: [claude] });
  const choices = ["blue", "answer in my next message"];
  await using editor = await editorFor(t, () => choices.shift());
  const session = await editor.open();
  assert.equal(await editor.prompt(session, "Paint it"), "end_turn");
  assert.equal(editor.said(), "Which colour?");
  assert.equal(await editor.prompt(session, "mauve"), "end_turn");
  assert.match(lastText(claude.requests[1]), /blue/);
  assert.match(lastText(claude.requests[2]), /mauve/);
  assert.deepEqual(statuses(t), ["done"]);
});

Deno.test("a loaded session shows its past, takes the answer to an open question, and is followed up", async () => {
  await using claude = fakeAnthropic(["It is Tuesday.", ask, "Painted.", "You chose mauve."]);
  using t = await inProcess({ servers: [claude] });
  let session;
  {
    await using first = await editorFor(t, () => "answer in my next message");
    session = await first.open();
    await first.prompt(session, "What day is it?");
    await first.prompt(session, "Paint it");
  }
  await using editor = await editorFor(t);
  await assert.rejects(editor.load("nothing"), /not found/);
  await editor.load(session);
  assert.deepEqual(editor.of("user_message_chunk").map(({ content }) => content.text), ["What day is it?", "Paint it"]);
  assert.match(editor.said(), /^It is Tuesday\.\n\n```[^]*Which colour\?$/);
  await editor.prompt(session, "mauve");
  await editor.prompt(session, "What did I choose?");
  assert.match(JSON.stringify(claude.requests.at(-1).body.messages), /Tuesday.*mauve.*What did I choose/);
  assert.deepEqual(statuses(t), ["done", "done", "done"]);
  const total = listRuns(t.service, { limit: 10 }).reduce((sum, run) => sum + run.cost_usd, 0);
  assert.ok(Math.abs(editor.of("usage_update").at(-1).cost.amount - total) < 1e-8);
});

Deno.test("cancelling stops the run, and the session goes on", async () => {
  await using ollama = fakeOllama([{ text: "Once upon a time", ending: "stall" }, "Hello."]);
  using t = await inProcess({ servers: [ollama] });
  await using editor = await editorFor(t);
  const sessionId = await editor.open();
  const turn = editor.prompt(sessionId, "Tell a story");
  await eventually(() => ollama.requests.length > 0);
  await assert.rejects(editor.prompt(sessionId, "Another"), /still working/);
  await editor.agent.notify("session/cancel", { sessionId });
  assert.equal(await turn, "cancelled");
  assert.equal(await editor.prompt(sessionId, "Say hello"), "end_turn");
  assert.deepEqual(statuses(t), ["done", "cancelled"]);
});

Deno.test("the budget ends a prompt, and no option of the editor's raises it", async () => {
  await using claude = fakeAnthropic([]);
  using t = await inProcess({ servers: [claude] });
  await using editor = await editorFor(t, undefined, { budget: 0.000001 });
  assert.equal(await editor.prompt(await editor.open(), "Say hello"), "max_turn_requests");
  assert.deepEqual([statuses(t), editor.requests], [["budget"], []]);
});

Deno.test("mentioned files and embedded text reach the model, and bad input says what is wrong", async () => {
  await using ollama = fakeOllama(["Read."]);
  using t = await inProcess({ files: { "my notes.txt": "buy quinces" }, servers: [ollama] });
  await using editor = await editorFor(t);
  await assert.rejects(editor.open({ cwd: "here" }), /absolute path/);
  await assert.rejects(editor.open({ cwd: t.workspace.join("missing") }), /missing/);
  await assert.rejects(editor.prompt("nothing", "Hello"), /not found/i);
  const session = await editor.open({ mcpServers: [{ name: "notes", command: "notes", args: [], env: [] }] });
  await assert.rejects(editor.prompt(session, " "), /empty/);
  await assert.rejects(editor.prompt(session, "Look", { type: "image", data: "", mimeType: "image/png" }), /as a file/);
  const link = { type: "resource_link", name: "notes", uri: pathToFileURL(t.workspace.join("my notes.txt")).href };
  await editor.prompt(session, "Read", link, { type: "resource", resource: { uri: "untitled:1", text: "sell pears" } });
  for (const text of [/buy quinces/, /sell pears/]) assert.match(JSON.stringify(ollama.requests[0].messages), text);
  assert.match(editor.said(), /MCP servers \(notes\) are not used/);
});

Deno.test("every kind of card can be allowed and refused, and none is marked as mere reading", () => {
  const fields = {
    ...{ tool: "read_file", args: { path: "```\n![](x)" }, step: "s", omitted: [], error: "e", prompt: "p" },
    ...{
      reason: "r",
      host: "h",
      private: false,
      question: "q",
      options: ["o"],
      git: true,
      hosts: [],
      privateHosts: [],
    },
    ...{ report: "", action: "add", job: "j", name: "n", lines: [], choices: ["c"] },
  };
  const view = { id: "run", workspace: "/w", nodes: new Map() };
  for (const { shape } of Card.options) {
    const approval = { id: "card", card: Card.parse({ ...fields, kind: shape.kind.value }) };
    const { toolCall, options } = permissionRequest(approval, view);
    assert.equal(toolCall.kind, "other");
    assert.deepEqual([options[0].kind, options.at(-1).kind], ["allow_once", "reject_once"]);
    const decisions = [options[0], options.at(-1)].map(({ optionId }) => answerOf(optionId, approval, view).decision);
    assert.deepEqual(decisions, ["approve", "skip"]);
    if ("args" in approval.card) assert.match(toolCall.content[0].content.text, /^````\n[^]*\n````$/);
  }
});

Deno.test("the diffs of a run name added, deleted and oddly named files", async () => {
  using t = await inProcess({ files: { "b/gone é.txt": "x\n" } });
  const { id } = await t.start([
    { id: "add", tool: "write_file", args: { path: 'a/new "1".txt', content: "no line break" } },
    { id: "delete", tool: "delete_file", args: { path: "b/gone é.txt" } },
  ], { allow: ["delete_file"] });
  assert.deepEqual(diffsOf((await diffRun(t.service, id)).patch, "/w"), [
    { type: "diff", path: '/w/a/new "1".txt', oldText: null, newText: "no line break" },
    { type: "diff", path: "/w/b/gone é.txt", oldText: "x\n", newText: "" },
  ]);
});

Deno.test("the samples of a vote are not streamed as answers", async () => {
  await using ollama = fakeOllama(() => "It is 42.");
  using t = await inProcess({ servers: [ollama] });
  await using editor = await editorFor(t, undefined, { selfConsistency: 3 });
  await editor.prompt(await editor.open(), "How many are there?");
  assert.ok(ollama.requests.length > 1);
  assert.match(editor.said(), /^It is 42\.\n\n```/);
});

Deno.test("a planned task shows its nodes and a card for the plan, and never the planner's JSON", async () => {
  const plan = JSON.stringify({ goal: "Two files", nodes: [write("a", "a.txt", "a"), write("b", "b.txt", "b")] });
  await using claude = fakeAnthropic(byPurpose({ plan }));
  using t = await inProcess({ servers: [claude] });
  await using editor = await editorFor(t, undefined, { mode: "deep" });
  await editor.prompt(await editor.open(), "Write two files");
  assert.deepEqual(editor.requests.map(({ toolCall }) => toolCall.title), ["Run this plan?"]);
  assert.deepEqual(editor.of("plan").at(-1).entries.map(({ status }) => status), ["completed", "completed"]);
  assert.doesNotMatch(editor.said() + editor.said("agent_thought_chunk"), /goal/);
});
