import assert from "node:assert/strict";
import { CLAUDE } from "../../src/models/router.ts";
import { describeEnding } from "../../src/protocol/describe_entry.ts";
import { replayRun } from "../../src/service/replay.ts";
import { call, fail, PASS, shell, testWithShell, write } from "../support/agentcore.ts";
import { fakeAnthropic, fakeOllama } from "../support/fake_models.ts";
import { slow } from "../support/needs.ts";
import { byPurpose, inProcess, lastText, requestsFor } from "../support/service.ts";

const writeTotals = (content) => call("write_file", { path: "totals.csv", content });

Deno.test("a file that was asked for and not written fails the audit, whatever the auditor would say", async () => {
  for (const files of [{}, { "totals.csv": "old" }]) {
    await using claude = fakeAnthropic(byPurpose({ work: "I wrote the totals to totals.csv.", audit: PASS }));
    using site = await inProcess({ servers: [claude], files });
    const run = await site.start("write totals.csv");
    assert.deepEqual([run.status, run.audit.verdict, run.audit.by], ["failed", "fail", "checks"]);
    assert.match(run.audit.findings.at(-1), /totals\.csv (does not exist|was there before)/);
    assert.equal(requestsFor(claude, "work").length, 3, "one attempt and two repairs");
  }
});

Deno.test("an answer that mentions a file is judged by the auditor, who is shown that nothing changed", async () => {
  await using claude = fakeAnthropic(byPurpose({ work: ["The port is stored in config.json: 8080."], audit: [PASS] }));
  using site = await inProcess({ servers: [claude], files: { "config.json": '{"port": 8080}' } });
  assert.equal((await site.start("Which port?")).audit.verdict, "pass");
  assert.match(lastText(requestsFor(claude, "audit")[0]), /# Changed files\n\(none\)[^]*stored in config/);
});

Deno.test("the auditor's findings go to a repair, whose answer is added to the explanation of the work", async () => {
  await using claude = fakeAnthropic(byPurpose({
    work: [
      writeTotals("rate,11600%"),
      "I divided by the year's total.",
      call("edit_file", { path: "totals.csv", old: "11600", new: "11.6" }),
      "Corrected.",
    ],
    audit: (request) => lastText(request).includes("\n+rate,11.6%") ? PASS : fail("The rate is absurd."),
  }));
  using site = await inProcess({ servers: [claude] });
  const run = await site.start("write totals.csv");
  assert.deepEqual([run.status, run.nodes.map(({ id }) => id)], ["done", ["task", "repair-1"]]);
  assert.equal(run.answer, "I divided by the year's total.\n\nAfter the audit: Corrected.");
  assert.match(lastText(requestsFor(claude, "audit")[0]), /added: totals\.csv[^]*\+rate,11600%[^]*write_file .*11600%/);
  assert.match(lastText(requestsFor(claude, "work")[2]), /write totals\.csv[^]*The rate is absurd/);
  assert.equal((await replayRun(site.service, await site.entries(run))).divergence, undefined);
});

Deno.test("where no file changed, a repair's answer replaces the wrong one", async () => {
  await using claude = fakeAnthropic(byPurpose({ work: ["Sydney", "Canberra"], audit: [fail("Wrong."), PASS] }));
  using site = await inProcess({ servers: [claude] });
  assert.equal((await site.start("Australia's capital?")).answer, "Canberra");
});

Deno.test("an auditor that gives no verdict is replaced by the next model, and the user is told", async () => {
  const cut = { text: PASS, cutOff: true };
  for (const audit of [["Looks fine, pass!", '{"verdict": "maybe"}'], [cut, cut], [{ status: 404 }]]) {
    await using claude = fakeAnthropic(byPurpose({ work: ["An answer"], audit: [...audit, '{"verdict": "PASS"}'] }));
    using site = await inProcess({ servers: [claude] });
    const run = await site.start("say something");
    assert.deepEqual([run.status, run.audit.verdict, run.audit.by], ["done", "pass", CLAUDE.worker]);
    assert.match((await site.entries(run, "notice")).at(-1).text, /opus.*next model audits/s);
  }
});

Deno.test("work that nobody judged is delivered once, and shown as unchecked", async () => {
  await using claude = fakeAnthropic(byPurpose({ work: [writeTotals("a"), "Done.", "Hi."], audit: { status: 400 } }));
  using site = await inProcess({ servers: [claude] });
  const run = await site.start("write totals.csv");
  assert.deepEqual([run.status, run.audit.verdict, run.answer], ["done", "skipped", "Done."]);
  assert.match(run.audit.findings[0], /could not be audited/);
  assert.match(describeEnding(run.view).text, /done · unchecked/);
  assert.match(describeEnding((await site.start("hi", { audit: false })).view).text, /unchecked \(--no-audit\)/);
});

slow()("a small model can fail its own work but not pass it, and nor can an inferred check", async () => {
  const work = (request) => request.messages.length > 1 ? '{"answer": "Ready."}' : writeTotals("a");
  const script = byPurpose({ work, audit: [PASS, fail("No."), fail("No."), fail("No.")] });
  await using ollama = fakeOllama(script, { models: [{ name: "small", parameters: 1.7e9 }] });
  using site = await inProcess({ servers: [ollama] });
  const start = (flags) => site.start("write totals.csv", { aids: false, ...flags });
  assert.deepEqual((await start({})).audit, { verdict: "skipped", by: "none", findings: [] });
  const { audit } = await start({ verify: true });
  assert.equal(audit.verdict, "skipped");
  assert.match(audit.findings[0], /own work/);
  assert.equal((await start({ verify: true })).audit.verdict, "fail");
});

Deno.test("no repair is tried after a denied permission", async () => {
  await using claude = fakeAnthropic(byPurpose({ work: [writeTotals("a"), "I may not."], audit: [fail("Not done.")] }));
  using site = await inProcess({ servers: [claude] });
  const run = await site.start("write totals.csv", { readOnly: true });
  assert.deepEqual([run.status, run.answer, run.nodes.length], ["failed", "I may not.", 1]);
});

Deno.test("in a conversation, a turn is audited only if it used a tool", async () => {
  await using claude = fakeAnthropic(byPurpose({ work: ["Hello!", writeTotals("a"), "Done."], audit: [PASS] }));
  using site = await inProcess({ servers: [claude] });
  assert.equal((await site.start("hi", { auditTalk: false })).audit.verdict, "skipped");
  assert.equal((await site.start("note it", { auditTalk: false })).audit.verdict, "pass");
});

Deno.test("a user's plan of tool calls is audited by its checks, and by a model only with --verify", async () => {
  await using claude = fakeAnthropic([fail("Not what was asked.")]);
  using site = await inProcess({ servers: [claude] });
  const nodes = [write("a", "a.txt", "a", { checks: [{ file: "a.txt" }] })];
  assert.deepEqual((await site.start(nodes)).audit, { verdict: "pass", by: "checks", findings: [] });
  assert.equal((await site.start(nodes)).audit.verdict, "pass", "writing the same content again counts as writing");
  assert.equal((await site.start(nodes, { audit: false })).audit.verdict, "skipped");
  const verified = await site.start(nodes, { verify: true });
  assert.deepEqual([verified.status, verified.audit.findings], ["failed", ["Not what was asked."]]);
});

testWithShell("each kind of check can fail, and says why", async () => {
  using site = await inProcess({ files: { "old.txt": "old" } });
  const checks = [
    ...["none.txt", "empty.txt", "old.txt", "folder", "../outside"].map((file) => ({ file })),
    { contains: "bye" },
    { command: "echo nope >&2; test {{a}} = bye" },
    { contains: "hello" },
    { command: "test {{a}} = hello" },
  ];
  const run = await site.start([shell("a", "touch empty.txt; mkdir folder; echo x >> log; echo hello", { checks })]);
  const reasons = [
    /does not exist/,
    /is empty/,
    /did not write it/,
    /not a file/,
    /outside/,
    /does not contain "bye"/,
    /nope/,
  ];
  assert.equal(run.audit.findings.length, reasons.length);
  reasons.forEach((reason, index) => assert.match(run.audit.findings[index], reason));
  assert.equal(site.workspace.read("log"), "x\n", "the user's plan is not run again");
});

slow()("the user's own plan is repaired after a side effect only if a person agrees", async () => {
  const work = (request) => request.messages.length === 1 ? writeTotals("a") : "Done.";
  await using claude = fakeAnthropic(byPurpose({ work, audit: [fail("No."), fail("No."), PASS] }));
  using site = await inProcess({ servers: [claude] });
  const nodes = [{ id: "a", prompt: "Write it" }];
  assert.deepEqual((await site.start(nodes)).nodes.length, 1);
  const person = site.person();
  assert.equal((await site.start(nodes, {}, person)).status, "done");
  assert.deepEqual(person.cards.map(({ kind }) => kind), ["prompt"]);
});

Deno.test("a check on a tool's output is not met by a repair's saying the words", async () => {
  const plan = JSON.stringify({
    nodes: [{ id: "t", tool: "read_file", args: { path: "log" }, checks: [{ contains: "ALL PASSED" }] }],
  });
  const work = ["I could not get it to print ALL PASSED.", call("read_file", { path: "later" }), "Now it does."];
  await using claude = fakeAnthropic(byPurpose({ plan, work, audit: [PASS] }));
  using site = await inProcess({ servers: [claude], files: { log: "3 FAILED", later: "ALL PASSED" } });
  const run = await site.start("go", { mode: "deep" });
  assert.deepEqual((await site.entries(run, "audit.finished")).map(({ verdict }) => verdict), ["fail", "fail", "pass"]);
});
