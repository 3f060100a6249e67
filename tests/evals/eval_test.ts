import assert from "node:assert/strict";
import { join } from "node:path";
import { finalNumber } from "../../src/base/text.ts";
import { evaluate } from "../../src/evals/evaluate.ts";
import { judge } from "../../src/evals/judge.ts";
import { compare, scoreOf } from "../../src/evals/statistics.ts";
import { parseTasks } from "../../src/evals/tasks.ts";
import { call, shell, testWithShell } from "../support/agentcore.ts";
import { fakeOllama } from "../support/fake_models.ts";
import { slow } from "../support/needs.ts";
import { inProcess } from "../support/service.ts";
import { tempFolder } from "../support/temp.ts";

const NEVER = new AbortController().signal;
const read = (name) => Deno.readTextFileSync(join(import.meta.dirname, "../evals", name));
const taskOf = (fields) => parseTasks(JSON.stringify({ id: "a", task: "t", ...fields }), "file")[0];

Deno.test("a wrong eval file is refused with its line", () => {
  const good = '{"id": 1, "task": "t", "expect": {"contains": "a, b"}}';
  assert.deepEqual(parseTasks(good, "f")[0].expect, { contains: ["a, b"] });
  for (
    const [line, message] of [
      ["{", /f:3: Each line must be one task in JSON/],
      ["[]", /f:3: The content must be a map/],
      [good, /f:3: The id "1" is already used at f:1/],
      ['{"id": "b", "task": "t"}', /f:3: .*nothing could fail it/],
      ['{"id": "b", "task": "t", "expcet": {}}', /f:3: .*Did you mean "expect"/],
      ['{"id": "b", "task": "t", "expect": {"number": "many"}}', /f:3: expect.number must be a number/],
      ['{"id": "b", "task": "t", "files": {"../up": ""}}', /f:3: .*relative path/],
      ['{"id": "b", "task": "t", "files": {"/top": ""}}', /f:3: .*relative path/],
      ['{"id": "b", "task": "t", "files": {"a": "", "a/b": ""}, "expect": {"number": 1}}', /both a file and a folder/],
      ['{"id": "b", "task": "t", "project": {"name": "p", "secrets": ["KEY"]}}', /f:3: Unknown key "secrets"/],
    ]
  ) assert.throws(() => parseTasks(`${good}\n\n${line}`, "f"), { name: "InputError", message }, line);
  assert.throws(() => parseTasks("\n", "f"), /f has no tasks/);
});

Deno.test("an answer's number is its last, or its boxed one", () => {
  const cases = [
    ["3 + 4 = 7.", 7],
    ["It costs $1,234.50.", 1234.5],
    ["A loss of -$20", -20],
    ["pages 10-12", 12],
    ["1,2,3", 3],
    ["$\\boxed{70{,}000}$ after 2 years", 70000],
    ["none", undefined],
  ];
  assert.deepEqual(cases.map(([text]) => [text, finalNumber(text)]), cases);
});

Deno.test("the judge forgives only what nobody means, and a refusal must give the reason", async () => {
  using site = await inProcess({ files: { "out.csv": "a,1.50\r\nb,20.0 \r\n", "in.csv": "spoilt" } });
  Deno.symlinkSync(site.home.join("agentcore.db"), site.workspace.join("link"));
  const stopped = (status, text, files = []) => ({
    status,
    files,
    stop: { [status === "done" ? "answer" : "error"]: text },
  });
  const done = stopped("done", "Fine");
  const cannot = { expect: { cannot: "pay.csv" } };
  for (
    const [fields, run, passes] of [
      [{ expect: { files: { "out.csv": "a,1.5\nb,20", gone: null } } }, done, true],
      [{ expect: { files: { "out.csv": ["b,20", "a,1.5"] } } }, done, true],
      [{ expect: { files: { "out.csv": "b,20\na,1.5" } } }, done, false],
      [{ expect: { files: { "out.csv": "a,1.5\nb,2" } } }, done, false],
      [{ expect: { files: { "out.csv": null } } }, done, false],
      [{ expect: { files: { link: "" } } }, done, false],
      [{ files: { "in.csv": "given" }, expect: { files: {} } }, done, false],
      [{ checks: [{ file: "out.csv" }] }, done, false],
      [{ expect: { equals: "Fine" } }, done, true],
      [{ expect: { equals: "Fine" } }, { ...done, status: "failed" }, false],
      [{ expect: { number: 0 } }, done, false],
      [cannot, stopped("done", "There is no pay.csv."), true],
      [cannot, stopped("failed", "FileNotFoundError: pay.csv"), true],
      [cannot, stopped("failed", "Stopped after 5 steps."), false],
      [cannot, stopped("done", "I totalled pay.csv, with no errors."), false],
      [cannot, stopped("done", "There is no repay.csv."), false],
      [{ expect: { contains: "fine", lacks: "FI" } }, done, false],
      [cannot, stopped("done", "The total of pay.csv is 9."), false],
      [cannot, stopped("done", "There was no pay.csv.", [{ path: "pay.csv", change: "added" }]), false],
    ]
  ) {
    const reason = await judge(site.service, taskOf(fields), { ...run, workspace: site.workspace.path }, NEVER);
    assert.equal(reason === undefined, passes, `${JSON.stringify([fields, run])}: ${reason}`);
  }
});

Deno.test("the interval is Wilson's, and the comparison is McNemar's exact test", () => {
  const results = (passes) => [...passes].map((mark, id) => ({ id, passed: mark === "y" }));
  assert.deepEqual(scoreOf(results("n".repeat(10))).interval, [0, 0.278]);
  assert.deepEqual(scoreOf(results("yn".repeat(25))).interval, [0.366, 0.634]);
  const { p_value, second } = compare(results("nnnnnnnnyy"), results("yyyyyyyynyy"));
  assert.deepEqual([(p_value * 512).toFixed(6), second.total], ["20.000000", 10]);
});

slow(testWithShell)("each chore is failed by a false claim, and passed by its solution", async () => {
  const sets = ["chores", "chores-everyday", "chores-held-out"].map((name) => parseTasks(read(`${name}.jsonl`), name));
  assert.deepEqual(sets.map(({ length }) => length), [50, 10, 10]);
  const chores = sets.flat();
  const solutions = JSON.parse(read("solutions.json"));
  using site = await inProcess();
  for (const chore of chores) {
    using folder = tempFolder(chore.files);
    const claim = { status: "done", stop: { answer: "Done." }, files: [], workspace: folder.path, request: {} };
    assert.ok(await judge(site.service, chore, claim, NEVER), chore.id);
    const { view } = await site.start([shell("solve", solutions[chore.id])], { workspace: folder.path });
    assert.equal(await judge(site.service, chore, view, NEVER), undefined, chore.id);
  }
});

Deno.test("a task's folder fills its workspace, and no link leads out of it", async () => {
  using beside = tempFolder({ "data/sub/a.txt": "a", "data/b.txt": "b", "other/c.txt": "c" });
  Deno.symlinkSync(beside.join("other/c.txt"), beside.join("data/link"));
  Deno.symlinkSync(beside.join("other"), beside.join("linked"));
  await using ollama = fakeOllama([
    "Done",
    call("read_file", { path: "b.txt" }),
    call("write_file", { path: "b.txt", content: "x" }),
    "Done",
  ]);
  using site = await inProcess({ servers: [ollama] });
  async function resultOf(fields) {
    const request = { cwd: site.workspace.path, audit: false };
    const evaluation = { file: beside.join("tasks.jsonl"), tasks: [taskOf(fields)], request, parallel: 1 };
    return (await evaluate(site.service, evaluation, { signal: NEVER, onStart() {}, onResult() {} })).results[0];
  }
  const task = { folder: "data", expect: { files: { "sub/a.txt": "a", link: null } } };
  assert.equal((await resultOf(task)).reason, null);
  assert.equal((await resultOf({ ...task, task: "Read b.txt" })).reason, "b.txt was modified.");
  assert.equal(beside.read("data/b.txt"), "b");
  for (const folder of ["gone", "linked"]) await assert.rejects(resultOf({ ...task, folder }), /no folder/);
  assert.throws(() => taskOf({ ...task, folder: "../up" }), /relative path/);
});
