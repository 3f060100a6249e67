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
const sql = (code) => `\`\`\`sql\n${code}\n\`\`\``;
const whole = (name, text) => `${name}:\n\`\`\`\n${text}\n\`\`\``;
/** The kind of task that the model says it is. */
const as = (kind, script) => Object.assign(script, { kind });
const twice = (turn) => [turn, turn];

/** Runs a task with a scripted local model, and checks that the run replays. */
async function attempt(task, files, script, model = "qwen3.5:4b") {
  await using ollama = fakeOllama(script, { models: [model] });
  using site = await inProcess({ servers: [ollama], files });
  const run = await site.start(task, { audit: false });
  assert.equal((await replayRun(site.service, await site.entries(run))).divergence, undefined);
  const names = [...Object.keys(files), ...run.files.map(({ path }) => path)];
  const after = Object.fromEntries(names.map((name) => [name, site.workspace.read(name)]));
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
    assert.match(
      lastText(requests[0]),
      /read_csv\("kosten\.csv"\) gives 5 rows, like {"Posten": "a", "Betrag": 12\.4}/,
    );
    assert.doesNotMatch(lastText(requests[0]), /1\.000,10/);
    assert.match(lastText(requests[2]), /did not read kosten\.csv/);
    const { system, messages } = requests[0];
    assert.ok([system, ...messages.map(({ text }) => text)].join("").length < 1700, "the first request is short");
  },
);

slow(testWithShell)("only the first of a turn's calls is made, since the others rest on invented results", async () => {
  const calls = [{ name: "read_file", args: { path: "a.txt" } }];
  for (let n = 0; n < 6; n++) calls.push({ name: "write_file", args: { path: "a.txt", content: "invented" } });
  const run = await attempt(
    "Sum up a.txt, for b.txt",
    { "a.txt": "real" },
    as("talk", [{ calls }, '{"answer": "Real."}']),
  );
  assert.deepEqual([run.answer, run.after["a.txt"]], ["Real.", "real"]);
});

const MEMBERS = { "members.csv": "id,fee\n1,10\n2,30\n" };
const average = (column) =>
  python(`rows = read_csv("members.csv")\nprint(sum(r.get("${column}", 0) for r in rows) / len(rows))`);

slow(testWithShell)("a column that is not there ends in a refusal that names it", async () => {
  for (
    const script of [
      [...twice(average("fee")), ...twice('{"thing": "age", "column": "none"}')],
      as("compute", [
        ...twice(sql("SELECT AVG(fee) AS age FROM members")),
        ...twice('{"thing": "age", "column": "none"}'),
      ]),
      as("compute", [sql('SELECT AVG("age") FROM members'), ...twice(sql("SELECT AVG(fee) FROM members"))]),
      as("compute", twice("CANNOT: members has no column for age")),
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
  const script = [
    ...twice(average("fee")),
    '{"thing": "Mittel", "column": "none"}',
    '{"thing": "Beitrag", "column": "fee"}',
  ];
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
    python("def net(n):\n    return n / rate"),
    [...Object.entries(files), ["prices.py", "def net(n):\n    return n / 1.19"]]
      .map(([name, text]) => whole(name, text.trim())).join("\nCorrected:\n"),
  ]);
  assert.match(
    lastText(requests[0]),
    /prices\.py:\n```\ndef net[^]*report\.py fails with: NameError.*RATE.*prices\.py:2/,
  );
  assert.match(lastText(requests[1]), /still fails: NameError.*'rate'/);
  assert.deepEqual([status, after["prices.py"]], ["done", "def net(n):\n    return n / 1.19\n"]);
});

slow(testWithShell)("a command in the task is the judge too", async () => {
  const run = await attempt("`sh lib.sh 2` fails. Repair it.", { "lib.sh": "exit $1\n" }, [
    whole("lib.sh", "exit 2"),
    whole("lib.sh", "echo $1"),
  ]);
  assert.deepEqual([run.status, run.after["lib.sh"]], ["done", "echo $1\n"]);
});

slow(testWithShell)("a larger local model starts with the loop, and falls back to programs", async () => {
  const script = ({ tools }) => tools.length === 0 ? average("fee") : call("read_file", { path: "none" });
  const { answer, requests } = await attempt("What is the average fee?", MEMBERS, script, "qwen3.5:9b");
  assert.deepEqual([answer, requests[0].tools.length > 0], ["20.0", true]);
});

slow(testWithShell)("a program reads the documents that read_file reads", async () => {
  const mail = "Subject: =?UTF-8?Q?Gr=C3=BC=C3=9Fe?=\nContent-Transfer-Encoding: base64\n\nU2NvcmU6IDkz\n";
  const script = twice(python('print(re.search(r"Score: (.*)", read_text("mail/a.eml"))[1])'));
  const { answer, requests } = await attempt("What is my score in a.eml?", { "mail/a.eml": mail }, script);
  assert.equal(answer, "93");
  assert.match(lastText(requests[0]), /Grüße/);
});

const BOOKINGS = "Datum;Zweck;Order;Betrag in €\r\n28.02.2026;Brot;007;1.000,10\r\n02.03.2026;KAFFEE;008;12,40\r\n" +
  "05.03.2026;Kaffee;009;3,00\r\n09.03.2026;Obst;010;offen\r\n;Summe;;1.015,50\r\n";

slow(testWithShell)(
  "a question about tables is a query, which sees dates, numbers and words as they are meant",
  async () => {
    const ask = (query) =>
      attempt(
        "Betrag in €, nach Datum und Zweck, in kasse.csv?",
        { "kasse.csv": BOOKINGS },
        as("compute", () => sql(query)),
      );
    const { answer, requests } = await ask(
      "SELECT SUM(Betrag_in) FROM kasse WHERE Datum >= '2026-03' AND Zweck = 'kaffee'",
    );
    assert.equal(answer, "15.4");
    assert.match(
      lastText(requests[0]),
      /kasse \( -- kasse.csv, 4 rows\n +Datum TEXT, -- such as '2026-02-28'[^]*the_Order TEXT/,
    );
    assert.equal(
      (await ask("SELECT COUNT(Betrag_in), MAX(Betrag_in) AS most FROM kasse")).answer.split("\n")[1],
      "3,1000.1",
    );
    assert.match((await ask("SELECT SUM(Betrag_in) FROM kasse WHERE Zweck = 'Tee'")).error, /No row fits .*'Tee'/);
  },
);

slow(testWithShell)(
  "rows that a query saves keep their spelling, and other names for a column are no other vote",
  async () => {
    const script = as("write", twice(sql("SELECT * FROM kasse ORDER BY Datum DESC LIMIT 3")));
    const { after } = await attempt("kasse.csv nach Datum, als neu.csv", { "kasse.csv": BOOKINGS }, script);
    assert.equal(
      after["neu.csv"],
      'Datum,Zweck,Order,Betrag in €\n09.03.2026,Obst,010,offen\n05.03.2026,Kaffee,009,"3,00"\n02.03.2026,KAFFEE,008,"12,40"\n',
    );
    const aliased = as("find", ["a", "b"].map((name) => sql(`SELECT id, MAX(fee) AS ${name} FROM members`)));
    assert.equal((await attempt("Which id has the top fee?", MEMBERS, aliased)).answer, "id,a\n2,30");
  },
);

slow(testWithShell)(
  "a number that cannot be read stops a query, and after three faults a program is asked for",
  async () => {
    const queries = Array(3).fill(sql("SELECT SUM(n) FROM t"));
    const script = as("compute", [
      ...queries,
      ...twice(python('print(sum(number_in(r["n"]) for r in read_csv("t.csv")))')),
    ]);
    const { answer, requests } = await attempt("Total n in t.csv", { "t.csv": "a,n\nx,1\ny,2\nz,about 4\n" }, script);
    assert.match(lastText(requests[1]), /'about 4', which is no number/);
    assert.equal(answer, "7.0");
  },
);

slow(testWithShell)(
  "a short file is written anew, but never from a part of it, unchanged, or without its secret",
  async () => {
    const files = { "app.ini": "[web]\r\nport = 80\r\n[db]\r\nport = 5\r\n" };
    const right = whole("app.ini", "[web]\nport = 80\n[db]\nport = 6");
    const faulty = [whole("app.ini", "[db]\nport = 6"), right.replace("6", "5")];
    const { after, requests } = await attempt(
      "Set the db port in app.ini to 6",
      files,
      as("edit", [...faulty, right, right]),
    );
    assert.match(lastText(requests[1]), /leaves out '\[web\]'/);
    assert.match(lastText(requests[2]), /changed no file/);
    assert.equal(after["app.ini"], files["app.ini"].replace("5", "6"));

    const secret = { ".env": "DB_PASSWORD=hunter2hunter2\n", "app.ini": "key = hunter2hunter2\nport = 5\n" };
    const copies = (request) =>
      python(`write_text("app.ini", "${/key = \S+/.exec(request.messages.map(({ text }) => text))[0]}")`);
    const run = await attempt("Set the port in app.ini to 6", secret, as("edit", copies));
    assert.deepEqual([run.status, run.after["app.ini"]], ["failed", secret["app.ini"]]);
  },
);

slow(testWithShell)(
  "a fact is read from whole texts with no tools, and too long a text gets only tools that read",
  async () => {
    const notes = { "a.txt": `${"Filler.\n".repeat(200)}The code is 7.`, "b.txt": "Nothing." };
    const read = await attempt("What is the code?", notes, as("find", ["It is 7."]));
    assert.deepEqual([read.answer, read.requests[0].tools], ["It is 7.", []]);
    assert.match(lastText(read.requests[0]), /The code is 7\.\n\nb\.txt:\nNothing\.\n\nTask: /);

    const long = await attempt(
      "What is the code in a.txt?",
      { "a.txt": notes["a.txt"].repeat(9) },
      as("find", ['{"answer": "7"}']),
    );
    const offered = JSON.stringify(long.requests[0].body);
    assert.deepEqual([/read_file/.test(offered), /write_file|delete_file/.test(offered)], [true, false]);
  },
);

slow(testWithShell)(
  "programs that agree on an empty file, or on changing a file for a question, do not win",
  async () => {
    const files = { "a.log": "warn\n" };
    const empty = as("write", () => python('write_text("b.txt", read_text("a.log")[:0])'));
    assert.match((await attempt("Warnungen aus a.log nach b.txt", files, empty)).error, /wrote nothing to b\.txt/);
    const spoils = as("compute", () => python('write_text("a.log", "x"); print(1)'));
    assert.match((await attempt("How many lines has a.log?", files, spoils)).error, /modified a\.log, though/);
  },
);

slow(testWithShell)("names may have spaces and accents, and tables with the same columns are also one", async () => {
  const files = { "Mai 2026.csv": "Ware;Menge\na;1\nb;n/a\n", "Juni 2026.csv": "menge,ware\n2,c\n" };
  const script = as("write", twice(sql("SELECT Ware FROM all_together WHERE Menge > 0")));
  const { after } = await attempt("Ware mit Menge aus Mai 2026.csv und Juni 2026.csv nach übrige.txt", files, script);
  assert.deepEqual(after["übrige.txt"].split("\n").sort(), ["", "a", "c"]);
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
