import assert from "node:assert/strict";
import { call, fail, PASS, shell, testWithShell, write } from "../support/agentcore.ts";
import { fakeAnthropic } from "../support/fake_models.ts";
import { byPurpose, inProcess, lastText, requestsFor } from "../support/service.ts";

const writeTotals = (content) => call("write_file", { path: "totals.csv", content });

Deno.test("a model that claims a file it never wrote fails the audit, whatever the auditor would say", async () => {
  for (const [task, files] of [["write totals.csv", {}], ["sum it up", {}], ["sum it up", { "totals.csv": "old" }]]) {
    await using claude = fakeAnthropic(byPurpose({ work: "I wrote the totals to totals.csv.", audit: PASS }));
    using site = await inProcess({ servers: [claude], files });
    const run = await site.start(task);
    assert.deepEqual([run.status, run.audit.verdict, run.audit.by], ["failed", "fail", "checks"]);
    assert.match(
      run.audit.findings.at(-1),
      /says that totals\.csv was written, but it (does not exist|was there before)/,
    );
    assert.equal(requestsFor(claude, "work").length, 3, "one attempt and two repairs");
  }
});

Deno.test("the auditor sees the calls and the files' content, and its findings go to a repair", async () => {
  await using claude = fakeAnthropic(byPurpose({
    work: [writeTotals("rate,11600%"), "Done.", writeTotals("rate,11.6%"), "Corrected."],
    audit: (request) =>
      /totals\.csv \(added\):\nrate,11\.6%/.test(lastText(request)) ? PASS : fail("The rate is absurd."),
  }));
  using site = await inProcess({ servers: [claude] });
  const run = await site.start("write totals.csv");
  assert.deepEqual([run.status, run.answer, run.nodes.map(({ id }) => id)], ["done", "Corrected.", [
    "task",
    "repair-1",
  ]]);
  assert.match(lastText(requestsFor(claude, "audit")[0]), /write_file .*11600%[^]*totals\.csv \(added\):\nrate,11600%/);
  assert.match(lastText(requestsFor(claude, "work")[2]), /write totals\.csv[^]*The rate is absurd/);
});

Deno.test("a missing or unreadable verdict is never a pass, and resuming asks again without redoing the work", async () => {
  const cut = { text: PASS, cutOff: true };
  for (const audit of [["Looks fine, pass!", '{"verdict": "maybe"}'], [cut, cut], [{ status: 400 }]]) {
    await using claude = fakeAnthropic(byPurpose({ work: ["An answer"], audit: [...audit, '{"verdict": "PASS"}'] }));
    using site = await inProcess({ servers: [claude] });
    const run = await site.start("say something");
    assert.deepEqual([run.status, run.audit.verdict, run.answer], ["failed", "fail", "An answer"]);
    assert.match(run.error, /could not be audited/);
    assert.equal((await site.resume(run)).audit.verdict, "pass");
  }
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

Deno.test("the user's own plan is repaired after a side effect only if a person agrees", async () => {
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
