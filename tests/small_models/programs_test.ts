/** Each way in which a real small model was seen to fail, played by a scripted one. */
import assert from "node:assert/strict";
import { mock } from "node:test";
import { showReading } from "../../src/run/reading_progress.ts";
import { replayRun } from "../../src/service/replay.ts";
import { damageIn } from "../../src/small_models/damage.ts";
import { call, testWithShell } from "../support/agentcore.ts";
import { fakeOllama } from "../support/fake_models.ts";
import { slow } from "../support/needs.ts";
import { inProcess, lastText } from "../support/service.ts";
import { tempFolder } from "../support/temp.ts";

const python = (code) => `\`\`\`python\n${code}\n\`\`\``;
const twice = (turn) => [turn, turn];

/** Runs a task with a scripted local model, and checks that the run replays. */
async function attempt(task, files, script, model = "qwen3.5:4b") {
  await using ollama = fakeOllama(script, { models: [model] });
  using site = await inProcess({ servers: [ollama], files });
  const run = await site.start(task, { audit: false });
  assert.equal((await replayRun(site.service, await site.entries(run))).divergence, undefined);
  const after = Object.fromEntries(Object.keys(files).map((name) => [name, site.workspace.read(name)]));
  return { ...run, after, requests: ollama.requests };
}

slow(testWithShell)(
  "a total comes from the whole file, decimal commas and all, and never from the rows in the prompt",
  async () => {
    const files = { "kosten.csv": "Posten;Betrag\r\na;12,40\r\nb;1.000,10\r\nc;3,00\r\nd;4,50\r\ne;5,00\r\n" };
    const { answer, requests } = await attempt("Wie hoch ist der Betrag in kosten.csv insgesamt?", files, [
      "The total is 1015.50.",
      python("print(12.4 + 1000.1 + 3)"),
      ...twice(python('print(sum(row["betrag"] for row in read_csv("kosten.csv")))')),
    ]);
    assert.equal(answer, "1025.0");
    assert.match(lastText(requests[0]), /kosten\.csv has 5 rows, like {"Posten": "a", "Betrag": 12\.4}/);
    assert.doesNotMatch(lastText(requests[0]), /1\.000,10/);
    assert.match(lastText(requests[2]), /did not read kosten\.csv/);
    const { system, messages } = requests[0];
    assert.ok([system, ...messages.map(({ text }) => text)].join("").length < 1700, "the first request is short");
  },
);

slow(testWithShell)("only the first of a turn's calls is made, since the others rest on invented results", async () => {
  const calls = [{ name: "read_file", args: { path: "a.txt" } }];
  for (let n = 0; n < 6; n++) calls.push({ name: "write_file", args: { path: "a.txt", content: "invented" } });
  const run = await attempt("Summarise a.txt", { "a.txt": "real" }, [
    ...twice("WORDS"),
    { calls },
    '{"answer": "Real."}',
  ]);
  assert.deepEqual([run.answer, run.after["a.txt"]], ["Real.", "real"]);
});

const MEMBERS = { "members.csv": "id,fee\n1,10\n2,30\n" };
const average = (column) =>
  python(`rows = read_csv("members.csv")\nprint(sum(r.get("${column}", 0) for r in rows) / len(rows))`);

slow(testWithShell)("a column that is not there ends in a refusal that names it", async () => {
  for (
    const script of [
      [...twice(average("fee")), '{"asked": "age", "same": false}'],
      [average("age"), ...twice(average("fee"))],
      twice(python('cannot("There is no column for age")')),
    ]
  ) {
    const { status, error } = await attempt("What is the average age in members.csv?", MEMBERS, script);
    assert.equal(status, "failed");
    assert.match(error, /no column for "?age/);
  }
});

slow(testWithShell)("a column under another name is used once the model confirms it", async () => {
  const script = [...twice(average("fee")), '{"asked": "Beitrag", "same": true}'];
  assert.equal((await attempt("Wie hoch ist der mittlere Beitrag?", MEMBERS, script)).answer, "20.0");
});

slow(testWithShell)(
  "an edit that repeats a line is sent back, and the right one keeps the rest of the file",
  async () => {
    const files = { "app.ini": "; Server\r\n[web]\r\nhost = a\r\nport = 80\r\n" };
    const { after, requests } = await attempt("Set the port in app.ini to 90", files, [
      python('write_lines("app.ini", read_lines("app.ini")[:3] + ["host = a", "port = 90"])'),
      ...twice(python('replace_in("app.ini", "port = 80", "port = 90")')),
    ]);
    assert.match(lastText(requests[1]), /set \[web\] host twice/);
    assert.equal(after["app.ini"], files["app.ini"].replace("80", "90"));
  },
);

Deno.test("damage is told from an honest edit", () => {
  for (
    const [path, old, now, expected] of [
      ["a.ini", "[a]\nx=1\n[b]\nx=2", "[a]\nx=2\n[b]\nx=2\ny=1", undefined],
      ["a.env", "X=1", "X=1\nX=2", /set X twice/],
      ["a.yaml", "a: 1\nb: 2", "a: 1\na: 1\nb: 3", /repeated the line "a: 1"/],
      ["list.txt", "tea", "tea\nmilk", undefined],
      ["a.json", '{"a": 1}', "{'a': 2}", /broke the JSON/],
      ["check.py", "assert f(1) == 2", "assert True", /removed an assertion/],
    ]
  ) {
    using folder = tempFolder({ [`old/${path}`]: old, [`new/${path}`]: now });
    const damage = damageIn([{ path, change: "modified" }], {
      before: folder.join("old"),
      after: folder.join("new"),
      task: "",
    });
    if (expected) assert.match(damage, expected);
    else assert.equal(damage, undefined, path);
  }
});

slow(testWithShell)("a failing script of any name is the judge, and the model sees its real error", async () => {
  const files = {
    "report.py": "import prices\nprint(prices.net(119))\n",
    "prices.py": "def net(n):\n    return n / RATE\n",
  };
  const { status, after, requests } = await attempt("report.py stürzt ab. Repariere das Modul.", files, [
    python('replace_in("prices.py", "RATE", "rate")'),
    python("# file: prices.py\ndef net(n):\n    return n / 1.19"),
  ]);
  assert.match(lastText(requests[0]), /prices\.py:\ndef net[^]*report\.py fails with: NameError.*RATE.*prices\.py:2/);
  assert.match(lastText(requests[1]), /still fails: NameError.*'rate'/);
  assert.deepEqual([status, after["prices.py"]], ["done", "def net(n):\n    return n / 1.19\n"]);
});

slow(testWithShell)("a command in the task is the judge too", async () => {
  const run = await attempt("`sh lib.sh 2` fails. Repair it.", { "lib.sh": "exit $1\n" }, [
    python('print("Fixed")'),
    python("# file: lib.sh\necho $1"),
  ]);
  assert.deepEqual([run.status, run.after["lib.sh"]], ["done", "echo $1\n"]);
});

slow(testWithShell)("a larger local model starts with the loop, and falls back to programs", async () => {
  const script = ({ tools, messages }) =>
    messages[0].text.startsWith("plants.csv") && tools.length === 0
      ? average("fee")
      : call("read_file", { path: "none" });
  const { answer, requests } = await attempt("What is the average fee?", MEMBERS, script, "qwen3.5:9b");
  assert.deepEqual([answer, requests[0].tools.length > 0], ["20.0", true]);
});

slow(testWithShell)("a program reads the documents that read_file reads", async () => {
  const mail = "Subject: =?UTF-8?Q?Gr=C3=BC=C3=9Fe?=\nContent-Transfer-Encoding: base64\n\nU2NvcmU6IDkz\n";
  const script = twice(python('print(re.search(r"Score: (.*)", read_text("mail/a.eml"))[1])'));
  const { answer, requests } = await attempt("What is my score?", { "mail/a.eml": mail }, script);
  assert.equal(answer, "93");
  assert.match(lastText(requests[0]), /Grüße/);
});

Deno.test("while a local model reads its prompt, the user is told so", () => {
  mock.timers.enable({ apis: ["setTimeout"] });
  try {
    const notices = [];
    const run = { notice: (text) => notices.push(text) };
    const reading = showReading(run, { spec: "ollama/a", local: true }, "word ".repeat(400));
    showReading(run, { spec: "remote/b", local: false }, "");
    mock.timers.tick(10_000);
    reading[Symbol.dispose]();
    mock.timers.tick(100_000);
    assert.deepEqual(notices, ["ollama/a is reading a prompt of about 510 tokens (10.0s so far)…"]);
  } finally {
    mock.timers.reset();
  }
});
