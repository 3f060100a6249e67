import assert from "node:assert/strict";
import { join } from "node:path";
import { call, eventually, installation, PASS, testWithShell } from "../support/agentcore.ts";
import { fakeAnthropic, fakeOllama } from "../support/fake_models.ts";
import { slow } from "../support/needs.ts";
import { byPurpose, requestsFor } from "../support/service.ts";

const lines = (tasks) => tasks.map((task) => `${JSON.stringify(task)}\n`).join("");
const asking = (...ids) => lines(ids.map((id) => ({ id, task: `Say ${id}`, expect: { contains: id } })));
const askedOf = ({ messages }) => /Say (\w+)/.exec(messages[0].text)[1];

slow(testWithShell)("each task runs in a fresh folder, is judged unseen, and leaves a trace that replays", async () => {
  await using ollama = fakeOllama(byPurpose({
    audit: PASS,
    work: ({ messages }) => messages.length > 1 ? "It is 7." : call("write_file", { path: "out.txt", content: "7" }),
  }));
  const tasks = lines([
    { id: "right", task: "Count", files: { "in/a.txt": "x" }, checks: [{ command: "test -f in/a.txt # unseen" }] },
    { id: "a/wrong one", task: "Count", expect: { number: 8 } },
    { id: "fresh", task: "Count", checks: [{ file: "out.txt" }, { command: "test ! -e in" }] },
  ]);
  using site = installation({
    servers: [ollama],
    files: { "tasks.jsonl": `\ufeff${tasks.replaceAll("\n", "\r\n\r\n")}` },
  });
  const scored = await site.json("eval", "tasks.jsonl", "--parallel", "2");
  const { code, passed, total, interval, delivered, delivered_wrong, model_calls, results } = scored;
  assert.deepEqual([code, passed, total, interval, delivered, delivered_wrong], [0, 2, 3, [0.208, 0.939], 3, 1]);
  assert.deepEqual(results.map(({ reason }) => reason), [null, "The answer ends on 7, not 8.", null]);
  assert.ok(model_calls === 9 && scored.tokens > 0 && scored.seconds > 0);
  assert.match(scored.err, /█{24} 3\/3/);
  assert.doesNotMatch(JSON.stringify(ollama.requests), /unseen/);
  assert.deepEqual([...Deno.readDirSync(site.workspace.path)].map(({ name }) => name), ["tasks.jsonl"]);
  assert.equal((await site.run("replay", join(scored.folder, results[1].trace))).code, 0);
});

slow()("an interrupted eval goes on where it stopped, and a finished one begins anew", async () => {
  let stalling = true;
  await using ollama = fakeOllama((request) => ({
    text: askedOf(request),
    ending: stalling && askedOf(request) === "two" ? "stall" : undefined,
  }));
  using site = installation({ servers: [ollama], files: { "tasks.jsonl": asking("one", "two", "three") } });
  const command = ["eval", "tasks.jsonl", "--no-audit"];
  const first = site.start([...command, "--json"]);
  await eventually(() => ollama.requests.length === 2);
  first.child.kill("SIGINT");
  const { code, out } = await first.finished;
  const { folder, finished, total } = JSON.parse(out);
  assert.deepEqual([code, finished, total], [130, false, 1]);

  Deno.writeTextFileSync(join(folder, "results.jsonl"), '{"id": "two", "pas', { append: true });
  stalling = false;
  const second = await site.json(...command);
  assert.deepEqual([second.passed, second.folder], [3, folder]);
  assert.deepEqual(ollama.requests.map(askedOf), ["one", "two", "two", "three"]);
  assert.notEqual((await site.json(...command)).folder, folder);
  assert.match((await site.run(...command, "--out", folder, "--limit", "2")).err, /other tasks, flags or settings/);
});

slow()("the baselines are a plain call and a bare loop, and compare names what changed", async () => {
  await using ollama = fakeOllama((request) =>
    (askedOf(request) === "one") === request.tools.length > 0 ? "No" : askedOf(request)
  );
  using site = installation({ servers: [ollama], files: { "tasks.jsonl": asking("one", "two", "three") } });
  for (const kind of ["call", "loop"]) await site.json("eval", "tasks.jsonl", "--baseline", kind, "--out", kind);
  assert.deepEqual([ollama.requests.length, requestsFor(ollama, "audit")], [6, []]);
  assert.deepEqual(ollama.requests[0].messages, [{ role: "user", text: "Say one" }]);
  const { first, second, fixed, broken } = await site.json("eval", "compare", "call", "loop");
  assert.deepEqual([first.passed, second.passed, fixed, broken], [1, 2, ["two", "three"], ["one"]]);
  assert.match((await site.run("eval", "compare", "call", "loop")).out, /Passed +1 of 3 \(33%\) +2 of 3 \(67%\)/);
});

slow()("a task's own budget fails it, but the day's cap or a missing model stops the eval unscored", async () => {
  await using claude = fakeAnthropic([]);
  using site = installation({ files: { "tasks.jsonl": asking("one") } });
  const run = (env, ...flags) => site.start(["eval", "tasks.jsonl", ...flags], { env }).finished;
  const none = await run({});
  assert.deepEqual([none.code, none.out], [2, ""]);
  assert.equal((await run({}, "--model", "ollama/any")).code, 2);
  const capped = await run({ ...claude.env, AGENTCORE_BUDGET_PER_DAY: "0" });
  assert.deepEqual([capped.code, capped.out], [4, ""]);
  assert.match((await run(claude.env, "--budget", "0")).out, /Passed +0 of 1/);
});
