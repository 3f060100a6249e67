import assert from "node:assert/strict";
import { answerApproval, cancelRun } from "../../src/lifecycle/control.ts";
import { keys } from "../../src/protocol/keys.ts";
import { call, fail, PASS, statuses, write } from "../support/agentcore.ts";
import { fakeOllama } from "../support/fake_models.ts";
import { slow } from "../support/needs.ts";
import { byPurpose, inProcess, lastText } from "../support/service.ts";

const remove = (id, path, rest) => ({ id, tool: "delete_file", args: { path }, ...rest });
const files = { "a.txt": "a", "b.txt": "b" };
const answer = (site, run, decision, rest) =>
  answerApproval(site.service, run.id, run.waiting_for[0].id, { decision, ...rest });

Deno.test("a high-risk call stops its branch alone, whatever --yes says", async () => {
  using site = await inProcess({ files });
  const run = await site.start([
    remove("risky", "a.txt"),
    write("after", "c", "c", { needs: ["risky"] }),
    write("other", "d", "d"),
  ]);
  assert.deepEqual([run.status, statuses(run)], ["waiting", { risky: "waiting", after: "pending", other: "done" }]);
  assert.deepEqual(run.waiting_for[0].card, { kind: "high-risk", tool: "delete_file", args: { path: "a.txt" } });
  assert.equal((await site.resume(run, { yes: true })).status, "waiting");
  assert.ok(site.workspace.has("a.txt"));
  assert.equal((await site.resume(run, { allow: ["delete_file"] })).status, "done");
});

Deno.test("an approval is used once, may edit the arguments, and survives a wrong answer", async () => {
  using site = await inProcess({ files });
  const run = await site.start([remove("risky", "a.txt")]);
  await assert.rejects(answer(site, run, "approve", { args: { pth: "b.txt" } }), /Wrong arguments/);
  await assert.rejects(answer(site, run, "done"), /unknown outcome/);
  await answer(site, run, "approve", { args: { path: "b.txt" } });
  await assert.rejects(answer(site, run, "approve"), /answered already/);
  assert.deepEqual((await site.resume(run)).files, [{ path: "b.txt", change: "deleted" }]);
});

Deno.test("edited arguments are still confined", async () => {
  using site = await inProcess({ files });
  site.user.write("keep", "x");
  const run = await site.start(
    [remove("risky", "a.txt")],
    {},
    site.person(() => ({ decision: "approve", args: { path: site.user.join("keep") } })),
  );
  assert.deepEqual([run.status, site.user.has("keep")], ["failed", true]);
});

Deno.test("a skipped call skips the nodes that need it", async () => {
  using site = await inProcess({ files });
  const nodes = [remove("risky", "a.txt"), write("after", "c", "c", { needs: ["risky"], checks: [{ file: "c" }] })];
  const run = await site.start(nodes, {}, site.person(() => ({ decision: "skip" })));
  assert.deepEqual([run.status, statuses(run), run.files], ["done", { risky: "skipped", after: "skipped" }, []]);
});

Deno.test("a plan can raise a node's risk, and the card shows the filled-in call", async () => {
  await using ollama = fakeOllama(["hi"]);
  using site = await inProcess({ files, servers: [ollama] });
  const person = site.person();
  await site.start(
    [
      { id: "name", tool: "read_file", args: { path: "a.txt" } },
      write("w", "{{name}}.out", "x", { risk: "high" }),
      { id: "p", prompt: "Say hi", tools: [], risk: "high", needs: ["w"] },
    ],
    { audit: false },
    person,
  );
  assert.deepEqual(person.cards.map((card) => card.args?.path ?? card.prompt), ["a.out", "Say hi"]);
});

Deno.test("an answer is taken up while another branch still works", async () => {
  const deleted = Promise.withResolvers();
  await using ollama = fakeOllama(() => deleted.promise);
  using site = await inProcess({ files, servers: [ollama] });
  const { onEntry } = site.person();
  const run = await site.start(
    [remove("risky", "a.txt"), { id: "slow", prompt: "wait", tools: [] }],
    { audit: false },
    {
      attended: false,
      onEntry: (entry) => entry.type === "node.finished" ? deleted.resolve("at last") : onEntry(entry),
    },
  );
  assert.deepEqual([run.status, run.answer], ["done", "at last"]);
});

Deno.test("each of a model's high-risk calls asks, and it is told of a skip or an edit", async () => {
  await using ollama = fakeOllama([
    call("delete_file", { path: "a.txt" }),
    call("delete_file", { path: "./a.txt" }),
    "ok",
  ]);
  using site = await inProcess({ files, servers: [ollama] });
  const answers = [{ decision: "skip" }, { decision: "approve", args: { path: "b.txt" } }];
  const run = await site.start("tidy", { audit: false }, site.person(() => answers.shift()));
  assert.deepEqual(run.files, [{ path: "b.txt", change: "deleted" }]);
  assert.match(lastText(ollama.requests[1]), /user skipped/);
  assert.match(lastText(ollama.requests[2]), /user changed the arguments/);
});

slow()("a direct task asks once, at its first write, and 'always here' is remembered", async () => {
  const turns = [
    call("read_file", { path: "a.txt" }),
    ...["x", "y"].map((path) => call("write_file", { path, content: "" })),
    "ok",
  ];
  await using ollama = fakeOllama((request) => turns[(request.messages.length - 1) / 2]);
  using site = await inProcess({ files, servers: [ollama] });
  const flags = { yes: false, audit: false };
  const refused = await site.start("go", flags, site.person(() => ({ decision: "skip" })));
  assert.deepEqual(refused.files, []);

  const person = site.person(() => ({ decision: "always" }));
  assert.equal((await site.start("go", flags, person)).files.length, 2);
  assert.deepEqual(person.cards.map(({ kind, args }) => [kind, args.path]), [["write", "x"]]);
  assert.equal((await site.start("go", flags)).status, "done");
  assert.equal((await site.start([write("w", "z", "")], flags)).status, "waiting", "a plan is still shown first");
});

Deno.test("a plan that only reads needs no approval; a declined or cancelled one can be taken up again", async () => {
  using site = await inProcess({ files });
  assert.equal(
    (await site.start([{ id: "r", tool: "read_file", args: { path: "a.txt" } }], { yes: false })).answer,
    "a",
  );
  const declined = await site.start([write("w", "c", "c")], { yes: false }, site.person(() => ({ decision: "skip" })));
  assert.deepEqual([declined.status, site.workspace.has("c")], ["cancelled", false]);
  assert.equal((await site.resume(declined)).status, "waiting");
  assert.equal((await cancelRun(site.service, declined.id)).status, "cancelled");
  assert.equal((await site.resume(declined, { yes: true })).status, "done");
});

Deno.test("a dry run that is declined, or stopped before it was approved, runs nothing", async () => {
  using site = await inProcess({ files });
  const plan = () =>
    site.start([{ id: "r", tool: "read_file", args: { path: "a.txt" } }], { dryRun: true, yes: false });
  const [declined, cancelled] = [await plan(), await plan()];
  await answerApproval(site.service, declined.id, keys.planApproval(), { decision: "skip" });
  await cancelRun(site.service, cancelled.id);
  const resumed = [await site.resume(declined), await site.resume(cancelled)];
  assert.deepEqual(resumed.map((run) => [run.status, statuses(run).r]), [["cancelled", "pending"], [
    "planned",
    "pending",
  ]]);
});

Deno.test("after a refusal no repair is made unasked, and the auditor is told what was refused", async () => {
  const plan = JSON.stringify({ nodes: [write("note", "note", ""), remove("risky", "a.txt")] });
  await using ollama = fakeOllama(byPurpose({ plan, audit: fail("a.txt is still there.") }));
  using site = await inProcess({ files, servers: [ollama] });
  const parked = await site.start("tidy", { mode: "deep" });
  await answer(site, parked, "skip");
  const run = await site.resume(parked);
  assert.deepEqual([run.status, run.nodes.length, site.workspace.has("a.txt")], ["failed", 2, true]);
  assert.match(lastText(ollama.requests.at(-1)), /user refused this call: \{"path":"a\.txt"\}/);
});

Deno.test("a refused first write costs no repair, and is asked again on resume", async () => {
  const work = ({ messages }) => messages.length === 1 ? call("write_file", { path: "o.txt", content: "o" }) : "So.";
  await using ollama = fakeOllama(byPurpose({ work, audit: PASS }));
  using site = await inProcess({ servers: [ollama] });
  const parked = await site.start("write o.txt", { yes: false });
  await answer(site, parked, "skip");
  const refused = await site.resume(parked);
  assert.deepEqual([refused.status, refused.model_calls], ["failed", 2]);
  assert.equal((await site.resume(parked, { yes: true })).status, "done");
});

Deno.test("an edit at the first write is for that call alone, and overrules the file that the task named", async () => {
  const turn = call("write_file", { path: "o.txt", content: "o" });
  await using ollama = fakeOllama(byPurpose({ work: [turn, "Done.", turn, turn, "Done."], audit: PASS }));
  using site = await inProcess({ servers: [ollama] });
  const editing = (path) => site.person(() => ({ decision: "approve", args: { path } }));
  const once = await site.start("write o.txt", { yes: false }, editing("mine.txt"));
  const twice = await site.start("write o.txt", { yes: false }, editing("yours.txt"));
  assert.deepEqual([once, twice].map((run) => [run.status, ...run.files.map(({ path }) => path)]), [
    ["done", "mine.txt"],
    ["done", "o.txt", "yours.txt"],
  ]);
});

Deno.test("an edit may refer to other nodes, and is offered again if its call fails", async () => {
  using site = await inProcess({ files });
  const parked = await site.start([
    { id: "r", tool: "read_file", args: { path: "b.txt" } },
    remove("d", "a.txt", { needs: ["r"] }),
  ]);
  await answer(site, parked, "approve", { args: { path: "{{r}}.old" } });
  assert.match((await site.resume(parked)).error, /b\.old/);
  assert.deepEqual((await site.resume(parked)).waiting_for[0].card.args, { path: "b.old" });
});

Deno.test("checks that a skip kept from running are named, and leave no pass", async () => {
  using site = await inProcess({ files });
  const checked = (id, rest) => write(id, id, id, { checks: [{ file: id }], ...rest });
  const nodes = [checked("x"), remove("risky", "a.txt"), checked("y", { needs: ["risky"] })];
  const { audit } = await site.start(nodes, {}, site.person(() => ({ decision: "skip" })));
  assert.deepEqual([audit.verdict, audit.findings], ["skipped", [
    "The checks of y were not run, since it was skipped.",
  ]]);
});
