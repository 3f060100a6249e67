import assert from "node:assert/strict";
import { answerApproval } from "../../src/lifecycle/control.ts";
import { shell, statuses, testWithShell, write } from "../support/agentcore.ts";
import { fakeOllama } from "../support/fake_models.ts";
import { slow } from "../support/needs.ts";
import { inProcess, lastText } from "../support/service.ts";

const calculate = (id, expression) => ({ id, tool: "calculate", args: { expression } });
const read = (id, path, rest) => ({ id, tool: "read_file", args: { path }, ...rest });

Deno.test("outputs flow along the edges, and the answer is that of the last node listed", async () => {
  using site = await inProcess();
  const run = await site.start([
    calculate("a", "2 + 3"),
    calculate("last", "{{b}} + {{a}}"),
    calculate("b", "{{a}} * 10"),
  ]);
  assert.deepEqual(run.nodes.map(({ output }) => output), ["5", "55", "50"]);
  assert.deepEqual([run.status, run.answer, run.audit.verdict, run.model_calls], ["done", "50", "skipped", 0]);
});

Deno.test("a failed node skips those that need it, and other branches finish", async () => {
  using site = await inProcess();
  const run = await site.start([
    read("a", "missing.txt"),
    calculate("b", "{{a}}"),
    calculate("c", "{{b}}"),
    write("d", "d.txt", "d"),
  ]);
  assert.deepEqual(statuses(run), { a: "failed", b: "skipped", c: "skipped", d: "done" });
  assert.equal(run.status, "failed");
  assert.match(run.error, /Node a failed.*missing\.txt/);
  assert.deepEqual(run.files, [{ path: "d.txt", change: "added" }]);
});

Deno.test("ready nodes run at the same time", async () => {
  // No reply is given until all four have asked.
  const all = Promise.withResolvers();
  await using ollama = fakeOllama((request) => {
    if (ollama.requests.length === 4) all.resolve();
    return all.promise.then(() => `re ${lastText(request)}`);
  });
  using site = await inProcess({ servers: [ollama] });
  const run = await site.start(["a", "b", "c", "d"].map((id) => ({ id, prompt: id, tools: [] })), { audit: false });
  assert.deepEqual(run.nodes.map(({ output }) => output), ["re a", "re b", "re c", "re d"]);
});

slow()("a chain of 2,000 nodes finishes", async () => {
  using site = await inProcess();
  const nodes = Array.from({ length: 2000 }, (_, n) => calculate(`n${n}`, n === 0 ? "1" : `{{n${n - 1}}} + 1`));
  assert.equal((await site.start(nodes)).answer, "2000");
});

Deno.test("data between tool nodes is never cut or redacted", async () => {
  const key = "sk-ant-api03-abcdefghijklmnopqrstuvwxyz0123456789";
  const files = { "small.txt": `\ufeff{{x}} $& ${key}\r\n\x1b[31m`, "large.txt": `${key} é\n`.repeat(20_000) + "end" };
  using site = await inProcess({ files });
  const run = await site.start(
    ["small", "large"].flatMap((id) => [read(id, `${id}.txt`), write(`${id}2`, `${id}2.txt`, `{{${id}}}`)]),
  );
  assert.equal(run.status, "done");
  for (const id of ["small", "large"]) {
    assert.deepEqual(
      Deno.readFileSync(site.workspace.join(`${id}2.txt`)),
      Deno.readFileSync(site.workspace.join(`${id}.txt`)),
    );
  }
  assert.ok(!JSON.stringify(await site.entries(run)).includes(key));
  assert.match(run.nodes[2].output, /cut from \d+ bytes; all of it is in /);
});

testWithShell("an output stays data in a command, and {{id.file}} holds every byte", async () => {
  const hostile = `'; touch a #"$(touch b)\`touch c\``;
  const bytes = new Uint8Array([0, 255, 254, 10, 13]);
  using site = await inProcess({ files: { "in.txt": hostile, "in.bin": bytes } });
  const run = await site.start([
    read("text", "in.txt"),
    shell("binary", "cat in.bin"),
    shell("copy", "cp {{binary.file}} out.bin"),
    shell("echo", `printf '%s|' {{text}} "{{text}}" '{{text}}'; cat {{text.file}}`),
  ]);
  assert.equal(run.answer, Array(4).fill(hostile).join("|"));
  assert.deepEqual(run.files, [{ path: "out.bin", change: "added" }]);
  assert.deepEqual(Deno.readFileSync(site.workspace.join("out.bin")), bytes);
});

testWithShell("--read-only needs no approval, and nothing is written", async () => {
  using site = await inProcess({ files: { "a.txt": "a" } });
  const run = await site.start([shell("look", "cat a.txt"), shell("touch", "touch b")], {
    readOnly: true,
    yes: false,
  });
  assert.deepEqual(statuses(run), { look: "done", touch: "failed" });
  assert.match((await site.start([write("w", "c", "c")], { readOnly: true })).error, /--read-only rules out/);
  assert.deepEqual([...Deno.readDirSync(site.workspace.path)].map(({ name }) => name), ["a.txt"]);
});

testWithShell("--timeout ends the run and its command", async () => {
  using site = await inProcess();
  const run = await site.start([shell("slow", "sleep 60")], { timeout: 0.3 });
  assert.deepEqual([run.status, statuses(run)], ["failed", { slow: "failed" }]);
  assert.match(run.error, /timed out/i);
});

testWithShell("one run writes a workspace at a time, nested folders included", async () => {
  using site = await inProcess({ files: { "inner/keep": "" } });
  const holding = Promise.withResolvers();
  const first = site.start([shell("hold", "until [ -f release ]; do sleep 0.02; done; echo first >> inner/log")], {}, {
    onEntry: (entry) => entry.type === "tool.started" && holding.resolve(),
  });
  await holding.promise;
  const second = await site.start([shell("wait", "echo second >> log")], { workspace: "inner" }, {
    onEntry: (entry) =>
      entry.type === "notice" && /Waiting for run/.test(entry.text) && site.workspace.write("release", ""),
  });
  assert.deepEqual([(await first).status, second.status], ["done", "done"]);
  assert.equal(site.workspace.read("inner/log"), "first\nsecond\n");
});

slow(testWithShell)(
  "the time limit runs while another branch waits, and a lost output is never passed on",
  async () => {
    using site = await inProcess({ files: { out: "mine" } });
    const nodes = [
      { id: "slow", tool: "shell", args: { command: "echo 42; sleep 60", timeout: 99 } },
      write("w", "out", "{{slow}}"),
      write("risky", "r", "", { risk: "high" }),
    ];
    const run = await site.start(nodes, { timeout: 1.5 });
    assert.match(run.error, /timed out/);
    const person = site.person(({ kind }) => ({ decision: kind === "unknown-outcome" ? "done" : "skip" }));
    await answerApproval(site.service, run.id, run.waiting_for[0].id, { decision: "skip" });
    assert.match((await site.resume(run, { timeout: 60 }, person)).error, /output of slow was lost/);
    assert.equal(site.workspace.read("out"), "mine");
  },
);

Deno.test("a large value that is passed on does not go into the journal whole", async () => {
  using site = await inProcess({ files: { big: "a line\n".repeat(500_000) } });
  const run = await site.start([read("a", "big"), write("b", "copy", "{{a}}\n")]);
  assert.equal(site.workspace.read("copy").length, 3_500_000);
  assert.ok(JSON.stringify(await site.entries(run)).length < 1_000_000);
});
