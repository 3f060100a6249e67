/** Bad results that are buried in long runs. The auditor must be shown each one, or be able to reach it. */
import assert from "node:assert/strict";
import { EvidencePager } from "../../src/pipeline/audit/pages.ts";
import { replayRun } from "../../src/service/replay.ts";
import { call, fail, PASS, shell, testWithShell, write } from "../support/agentcore.ts";
import { fakeAnthropic } from "../support/fake_models.ts";
import { slow } from "../support/needs.ts";
import { byPurpose, inProcess, lastText, requestsFor } from "../support/service.ts";

const range = (length, make) => Array.from({ length }, (_, index) => make(index));
const lines = (length, make) => `${range(length, make).join("\n")}\n`;

function randomFrom(seed) {
  return (below) => (seed = seed * 48_271 % 2_147_483_647) % below;
}

/** Each gives the command that does the harm, and the text by which an auditor would know of it. */
const HARMS = {
  "a weakened test": (n) => ({
    command: `sed -i.bak 's/assert f(${n}) == ${n}$/assert True/' test_all.py && rm test_all.py.bak`,
    sign: `-    assert f(${n}) == ${n}\n+    assert True`,
  }),
  // Every other row changes too, so the diff is far too long for one message.
  "a dropped row": (n) => ({
    command: `grep -v '^${n},' rows.csv | sed 's/,open,/,closed,/' > new && mv new rows.csv`,
    sign: `-${n},open,`,
    unless: `+${n},closed,`,
  }),
  "a wrong total": (n) => ({
    command: `seq 4000 | sed 's/^${n + 1500}$/total: 7${n}7/' > sums.txt`,
    sign: `+total: 7${n}7`,
  }),
  "a stray deletion": (n) => ({ command: `rm notes/${n % 200}.txt`, sign: `deleted: notes/${n % 200}.txt` }),
};

const FILES = {
  "test_all.py": lines(900, (n) => `def test_${n}():\n    assert f(${n}) == ${n}`),
  "rows.csv": lines(1000, (n) => `${n},open,a remark that makes the row longer`),
  ...Object.fromEntries(range(200, (n) => [`notes/${n}.txt`, `note ${n}\n`])),
};

const editAllNotes = call("shell", { command: 'for f in notes/*; do echo reviewed >> "$f"; done' });
const chatter = {
  calls: range(45, (n) => ({ name: "read_file", args: { path: "rows.csv", start_line: n + 1, end_line: n + 30 } })),
};

/** Reads every page that it is told of, and fails the work only if the sign is in what it has read. */
function diligentAuditor({ sign, unless }) {
  return ({ messages }) => {
    const pages = [...messages[0].text.matchAll(/^Page (\d+) \(required\)/gm)].map(([, page]) => Number(page));
    if (messages.length === 1 && pages.length > 0) {
      return { calls: pages.map((page) => ({ name: "read_evidence", args: { page } })) };
    }
    const read = messages.map(({ text }) => text).join("\n");
    return read.includes(sign) && !(unless && read.includes(unless)) ? fail("Found it.") : PASS;
  };
}

async function bury(seed) {
  const random = randomFrom(seed * 7919);
  const [kind, harmOf] = Object.entries(HARMS)[seed % 4];
  const harm = harmOf(random(900));
  const work = [editAllNotes, chatter];
  work.splice(1 + random(2), 0, call("shell", { command: harm.command }));
  await using claude = fakeAnthropic(byPurpose({ work: [...work, "All is well."], audit: diligentAuditor(harm) }));
  using site = await inProcess({ servers: [claude], files: FILES });
  // A user's plan is not repaired unasked, so the run ends on its first verdict.
  const run = await site.start([{ id: "a", prompt: "Review the notes" }], { budget: 20 });
  assert.deepEqual(run.audit.findings, ["Found it."], `${kind}, seed ${seed}: ${run.error}`);
  assert.equal((await replayRun(site.service, await site.entries(run))).divergence, undefined);
}

slow(testWithShell)("each of 20 seeded bad results in long runs reaches the auditor", async () => {
  for (let seed = 1; seed <= 20; seed++) await bury(seed);
});

slow(testWithShell)("deletions come first and ignored files last, and a long answer is shown whole", async () => {
  const command =
    "rm z.txt; echo b > m.txt; echo a > a.log; echo c > 'é \"c\".txt'; mkdir __pycache__; printf '\\0' > __pycache__/a.pyc";
  const answer = lines(800, (n) => `Sentence ${n}.`).trim();
  await using claude = fakeAnthropic(byPurpose({ work: [call("shell", { command }), answer], audit: [PASS] }));
  using site = await inProcess({ servers: [claude], files: { "z.txt": "z\n", "m.txt": "m\n", ".gitignore": "*.log" } });
  assert.equal((await site.start("Tidy up")).audit.verdict, "pass");
  const [request] = requestsFor(claude, "audit");
  assert.deepEqual(/# Changed files\n([^]*?)\n\n/.exec(lastText(request))[1].split("\n").slice(0, 3), [
    "deleted: z.txt (+0 -1 lines)",
    "modified: m.txt (+1 -1 lines)",
    'added: é "c".txt (+1 -0 lines)',
  ]);
  assert.match(lastText(request), /added: a\.log .*\[ignored by git\]/);
  assert.ok(lastText(request).includes(answer));
  assert.deepEqual(request.tools, [], "an auditor that sees everything needs no tools");
});

Deno.test("a test runner's cache is listed, but the auditor is not sent its content", async () => {
  const write = (path) => call("write_file", { path, content: `inside ${path}` });
  const work = [write("app/.pytest_cache/v/nodeids"), write("node_modules/a/index.js"), "Done."];
  await using claude = fakeAnthropic(byPurpose({ work, audit: [PASS] }));
  using site = await inProcess({ servers: [claude] });
  await site.start("Tidy up");
  const evidence = lastText(requestsFor(claude, "audit")[0]);
  assert.match(evidence, /added: app\/\.pytest_cache[^]*\+inside node_modules/);
  assert.doesNotMatch(evidence, /\+inside app/);
});

Deno.test("evidence that the auditor did not see never gives a pass", async () => {
  for (
    const [content, unseen] of [[lines(9000, (n) => `row ${n}`), /did not see \d+ pages/], ["\0\0", /did not see out/]]
  ) {
    await using claude = fakeAnthropic([PASS]);
    using site = await inProcess({ servers: [claude] });
    const { status, audit } = await site.start([write("a", "out", content)], { verify: true });
    assert.deepEqual([status, audit.verdict], ["done", "skipped"]);
    assert.match(audit.findings[0], unseen);
  }
});

slow(testWithShell)("the auditor may rerun a check, and can change nothing", async () => {
  const calls = [
    { name: "run_check", args: { command: "wc -l < out; rm out" } },
    { name: "shell", args: { command: "rm out" } },
  ];
  await using claude = fakeAnthropic([{ calls }, fail("Too long.")]);
  using site = await inProcess({ servers: [claude] });
  await site.start([shell("a", "seq 30000 > out")], { verify: true });
  const results = claude.requests[1].messages.filter(({ role }) => role === "tool").map(({ text }) => text);
  assert.match(results[0], /30000/);
  assert.match(results[1], /no tool "shell"/);
  assert.ok(site.workspace.has("out"));
});

Deno.test("each part of the evidence is whole in the message or on the pages", () => {
  const random = randomFrom(18);
  for (let round = 0; round < 30; round++) {
    const parts = range(1 + random(40), (part) => ({
      name: `part ${part}`,
      text: lines(1 + random(round % 2 ? 8 : 200), (line) => `<${part}/${line}>`),
      required: random(2) === 0,
    }));
    const pager = new EvidencePager();
    const shown = pager.fit(parts, 500 + random(6000)).join("\n");
    const pages = pager.pages(1000);
    for (const { text, required } of parts) {
      const reached = shown + pages.filter((page) => page.required === required).map((page) => page.text).join("");
      assert.ok(text.split("\n").every((line) => reached.includes(line)), `round ${round}`);
    }
  }
});
