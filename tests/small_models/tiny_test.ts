import assert from "node:assert/strict";
import { join } from "node:path";
import { replayRun } from "../../src/service/replay.ts";
import { copyWorkspace } from "../../src/workspace/copy.ts";
import { call, PASS, testWithShell } from "../support/agentcore.ts";
import { fakeAnthropic, fakeOllama } from "../support/fake_models.ts";
import { slow } from "../support/needs.ts";
import { byPurpose, inProcess, lastText } from "../support/service.ts";
import { tempFolder } from "../support/temp.ts";

const python = (code) => `\`\`\`python\n${code}\n\`\`\``;
const tiny = (script) => fakeOllama(script, { models: [{ name: "small", parameters: 3.1e9 }] });
const namesIn = (folder) => [...Deno.readDirSync(folder.path)].map(({ name }) => name).sort();

slow(testWithShell)(
  "a tiny model's programs are tried on copies, and the one that others agree with is put to the user",
  async () => {
    const right = 'write_csv("out.csv", [{"total": sum(row["n"] for row in read_csv("in.csv"))}])';
    await using ollama = tiny([
      python('os.remove("in.csv")'),
      "I would add them up.",
      python(right),
      python('open("out.csv", "w").write(f"total\\r\\n{len(read_lines(\'in.csv\'))}.0")'),
    ]);
    using site = await inProcess({ servers: [ollama], files: { "in.csv": "n\n1\n2\n" } });
    const person = site.person(() => {
      assert.deepEqual(namesIn(site.workspace), ["in.csv"]);
      return { decision: "approve" };
    });
    const run = await site.start("Total n in in.csv and write out.csv", { yes: false }, person);
    assert.deepEqual([run.status, run.answer, run.audit.by], ["done", "Done.", "none"]);
    assert.deepEqual([site.workspace.read("out.csv"), namesIn(site.workspace)], ["total\n3\n", ["in.csv", "out.csv"]]);
    assert.deepEqual(person.cards.map(({ args }) => args.code.includes(right)), [true]);
    assert.deepEqual(Object.keys(person.cards[0].args), ["language", "code"], "the helpers are not on the card");
    assert.deepEqual([ollama.requests[0].tools, ollama.requests[0].body.options.repeat_penalty], [[], 1]);
    assert.equal((await replayRun(site.service, await site.entries(run))).divergence, undefined);
  },
);

slow(testWithShell)("with no agreement nothing is changed, and the task moves up if it can", async () => {
  let n = 0;
  await using ollama = tiny(() => python(`write_lines("a.txt", [${++n}])`));
  const env = { AGENTCORE_TOOL_VOTE_MAX_SAMPLES: "2" };
  using site = await inProcess({ servers: [ollama], env });
  const run = await site.start("Write a.txt");
  assert.deepEqual([run.status, namesIn(site.workspace)], ["failed", []]);
  assert.match(run.error, /Of 2 programs .* too few agreed/);

  await using claude = fakeAnthropic(
    byPurpose({ work: [call("write_file", { path: "a.txt", content: "a" }), "Done"], audit: PASS }),
  );
  using other = await inProcess({ servers: [ollama, claude], env });
  assert.deepEqual([(await other.start("Write a.txt")).status, other.workspace.read("a.txt")], ["done", "a"]);
});

slow(testWithShell)("a fault that keeps coming ends the vote, and is the reason given", async () => {
  await using ollama = tiny(() => python('print(read_csv("gone.csv"))'));
  using site = await inProcess({ servers: [ollama] });
  const run = await site.start("Count the rows of gone.csv");
  assert.match(run.error, /Of 4 programs .* none worked.*FileNotFoundError.*gone\.csv/);
});

slow(testWithShell)(
  "programs that agree on what does not fit the task, or on finding nothing, do not win",
  async () => {
    for (
      const [task, programs, reason] of [
        ["How long is a.txt?", ['os.remove("a.txt")'], /printed no answer/],
        ["Sum a.txt and write b.txt", ["print(1)"], /did not write b.txt/],
        [
          "Which address is in a.txt?",
          ['print("10.0.0.1") # "a.txt"', 'print("192.168.0.1") # "a.txt"'],
          /too few agreed/,
        ],
        [
          "How many cats are in a.txt?",
          [0, 2, 0].map((n) => `print(${n} * len(read_text("a.txt")))`),
          /too few agreed/,
        ],
      ]
    ) {
      await using ollama = tiny(() => python(programs[(ollama.requests.length - 1) % programs.length]));
      const env = { AGENTCORE_TOOL_VOTE_MAX_MODEL_CALLS: String(Math.max(2, programs.length)) };
      using site = await inProcess({ servers: [ollama], files: { "a.txt": "a" }, env });
      assert.match((await site.start(task)).error, reason);
      assert.equal(site.workspace.read("a.txt"), "a");
    }
  },
);

slow(testWithShell)("writing a file as it was, a folder, a mode and an edit in place all count as work", async () => {
  const table = (name) => new Uint8Array([...new TextEncoder().encode(`${name};b\ncaf`), 0xe9, 59, 49, 10]);
  for (
    const [task, code] of [
      ["Write a.txt again", 'write_lines("a.txt", ["a"])'],
      ["Create a folder called x", 'os.mkdir("x")'],
      ["Make a.txt executable", 'os.chmod("a.txt", 0o755)'],
      [
        "Rename the a column in the file t.csv",
        'write_csv("t.csv", [r.values() for r in read_csv("t.csv")], ["n", "b"])',
      ],
    ]
  ) {
    await using ollama = tiny(() => python(code));
    using site = await inProcess({ servers: [ollama], files: { "a.txt": "a\n" } });
    Deno.writeFileSync(site.workspace.join("t.csv"), table("a"));
    assert.equal((await site.start(task)).error, null, task);
    assert.deepEqual(Deno.readFileSync(site.workspace.join("t.csv")), table(task.includes("t.csv") ? "n" : "a"));
  }
});

slow(testWithShell)("a trial has no network, even where the run has", async () => {
  let requests = 0;
  await using server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    () => new Response(`${++requests}`),
  );
  const host = `127.0.0.1:${server.addr.port}`;
  await using ollama = fakeOllama(() => python(`import urllib.request as u; u.urlopen("http://${host}/")`));
  using site = await inProcess({ servers: [ollama] });
  const run = await site.start("Show me code", { mode: "direct", codeCheckMaxIters: 1, allowHost: [host] });
  assert.match(run.error, /--code-check.*URLError/);
  assert.equal(requests, 0);
});

slow(testWithShell)("a fix is kept only if the named test passes with it, whatever the test's style", async () => {
  const [wrong, right] = ["def double(n):\n    return n + 2", "def double(n):\n    return n * 2"];
  const unit = "import unittest\nclass T(unittest.TestCase):\n    def test_it(self): self.assertEqual(double(3), 6)\n";
  for (
    const test of ["assert double(3) == 6", "def test_it(): assert double(3) == 6", unit, `${unit}unittest.main()`]
  ) {
    await using ollama = tiny([
      python(test.startsWith("assert") ? `${wrong}\nraise SystemExit(0)` : wrong),
      python(right),
    ]);
    const files = {
      "twice.py": "def double(n):\n\n\n\n\n    return n\n",
      "test_twice.py": `from twice import *\n${test}\n`,
    };
    using site = await inProcess({ servers: [ollama], files });
    const run = await site.start("Fix twice.py so that test_twice.py passes");
    assert.deepEqual([run.status, site.workspace.read("twice.py")], ["done", `${right}\n`], test);
    assert.match(lastText(ollama.requests[0]), /return n\n/);
  }
});

slow(testWithShell)(
  "the helpers read cells as numbers, write them back untouched, and never move over a file",
  async () => {
    const table = 'id,zip,price\n12345678901234567,01234,"$1,200.50"\n7,n/a,0.10\n';
    const code = [
      'rows = read_csv("in.csv")',
      'write_csv("new/out.csv", rows)',
      'assert rows[1]["id"] == 7 and rows[1]["id"] == "7" and not rows[1]["id"] != "7"',
      'assert read_csv("semi.csv") == [{"a": 1, "b": "1,200"}] and isinstance(read_csv("semi.csv")[0]["b"], str)',
      'write_lines("sum.txt", [sum(row["price"] for row in rows), 0.1 + 0.2, *list_files("new")])',
      'write_csv("pairs.csv", {"a": 2.0}, header=["name", "n"]); write_csv("list.csv", [["name", "n"], ("a", 2)])',
      'move("pairs.csv", "moved"); assert read_lines("moved/pairs.csv") == read_lines("list.csv") == ["name,n", "a,2"]',
      'try: move("in.csv", "semi.csv")',
      'except FileExistsError: print("kept")',
    ].join("\n");
    await using ollama = tiny(() => python(code));
    using site = await inProcess({
      servers: [ollama],
      files: { "in.csv": table, "semi.csv": "\ufeffa;b\r\n1;1,200\r\n" },
    });
    const run = await site.start("Work on the id, price and b of in.csv");
    assert.equal(run.answer, "kept", run.error);
    assert.deepEqual(["new/out.csv", "sum.txt"].map(site.workspace.read), [table, "1200.6\n0.3\nnew/out.csv\n"]);
  },
);

testWithShell(
  "a tiny model gets no tools for a question, a vote for a number, and the text for a summary",
  async () => {
    await using ollama = tiny(Object.assign(["So 5.", "So 4.", "So 4.", "Paris", "A list."], { kind: "talk" }));
    using site = await inProcess({ servers: [ollama] });
    const sum = await site.start("I had 6 pears, then I gave 2 away online. How many are left?");
    assert.deepEqual([sum.answer, sum.audit.verdict, ollama.requests[0].schema], ["So 4.", "skipped", undefined]);
    assert.equal((await site.start("What is the capital of France?")).model_calls, 1);
    site.workspace.write("a.txt", "x");
    assert.equal((await site.start("Summarise a.txt")).answer, "A list.");
  },
);

slow(testWithShell)(
  "an answer that was read from files is audited with them in view, and shows no secret",
  async () => {
    await using ollama = tiny(Object.assign(["It opens at 9."], { kind: "find" }));
    await using claude = fakeAnthropic(byPurpose({ audit: PASS }));
    const deep = `${"a/".repeat(40)}shop`;
    const files = { [`${deep}/hours.txt`]: "Open from 9.", [`${deep}/secrets.yaml`]: "door: correct-horse-battery" };
    using site = await inProcess({ servers: [ollama, claude], files });
    assert.equal((await site.start("When does it open?")).audit.verdict, "pass");
    for (const { requests } of [ollama, claude]) {
      assert.match(
        lastText(requests[0]),
        /Open from 9\.[^]*door: \[redacted:/,
      );
    }
  },
);

Deno.test("a copy leaves out agentcore's own data, keeps links as links, and refuses a large folder", () => {
  using folder = tempFolder({ "work/a.txt": "a", "work/home/.env": "KEY", "work/.git/config": "" });
  Deno.symlinkSync("home/.env", folder.join("work/link"));
  const [root, home, copy] = ["work", "work/home", "copy"].map((name) => folder.join(name));
  const changes = copyWorkspace(root, home, copy);
  assert.deepEqual(namesIn({ path: copy }), ["a.txt", "link"]);
  assert.equal(Deno.readLinkSync(join(copy, "link")), "home/.env");
  Deno.renameSync(join(copy, "a.txt"), join(copy, "b.txt"));
  assert.deepEqual(changes().files, [{ path: "a.txt", change: "deleted" }, { path: "b.txt", change: "added" }]);
  Deno.truncateSync(join(root, "a.txt"), 51 * 2 ** 20);
  assert.throws(() => copyWorkspace(root, home, folder.join("second")), /too large/);
});
