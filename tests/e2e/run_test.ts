import assert from "node:assert/strict";
import { call, installation, LAUNCHER, PASS, shell, statuses, testWithShell, write } from "../support/agentcore.ts";
import { fakeAnthropic, fakeOllama, fakeOpenAi } from "../support/fake_models.ts";
import { slow } from "../support/needs.ts";
import { byPurpose } from "../support/service.ts";
import { tempFolder } from "../support/temp.ts";

const example = (name) => Deno.readTextFileSync(new URL(`../../docs/examples/${name}`, import.meta.url));
const TOTALS = "region,total\nAMER,3126.00\nAPAC,2140.00\nEMEA,2250.00\n";

slow()("the shipped example runs with no model and no program but Deno", async () => {
  using site = installation({ files: { "sales.csv": example("sales.csv"), "totals.yaml": example("totals.yaml") } });
  // A compiled binary looks for it there.
  Deno.symlinkSync(Deno.execPath(), site.user.join("deno"));
  const { code, out, err } = await site.start(["run", "--plan", "totals.yaml", "--yes"], {
    env: { PATH: site.user.path },
  }).finished;
  assert.deepEqual([code, out, site.workspace.read("totals.csv")], [0, TOTALS, TOTALS], err);
  assert.match(err, /classify[^]*plan[^]*execute[^]*audit[^]*deliver[^]*\+ totals\.csv\n✓ done · audit pass/);
});

Deno.test("it starts through a chain of links, with no program on PATH", async () => {
  using links = tempFolder();
  Deno.symlinkSync(LAUNCHER, links.join("a b"));
  Deno.symlinkSync("a b", links.join("agentcore"));
  using site = installation({ program: links.join("agentcore"), env: { PATH: "/nonexistent" } });
  assert.match((await site.run("--version")).out, /^\d+\.\d+/);
});

for (const fake of [fakeAnthropic, fakeOllama, fakeOpenAi]) {
  Deno.test(`a task is planned, approved, done, audited and priced with no settings (${fake.name})`, async () => {
    const plan = JSON.stringify({
      nodes: [{ id: "total", prompt: "Total it", tools: ["run_code"], checks: [{ file: "totals.csv" }] }],
    });
    const code = /code: \|\n([^]*?)\n {4}checks/.exec(example("totals.yaml"))[1];
    await using server = fake(
      byPurpose({
        plan,
        work: [call("run_code", { language: "typescript", code }), "I wrote totals.csv."],
        audit: PASS,
      }),
    );
    using site = installation({ servers: [server], files: { "sales.csv": example("sales.csv") } });

    const parked = await site.json(
      "run",
      "total the amounts in sales.csv by region and write totals.csv",
      "--mode",
      "deep",
    );
    assert.deepEqual([parked.code, parked.status, site.workspace.has("totals.csv")], [3, "waiting", false]);
    assert.match(parked.err, /1\. total \(model, with run_code\)[^]*Seen by: [^]*agentcore approve/);

    // Only Claude comes with two models to choose between, so only there is the task classified.
    const calls = fake === fakeAnthropic ? 5 : 4;
    const run = await site.json("approve", parked.id.slice(0, 4));
    assert.deepEqual(
      [
        run.code,
        run.answer,
        run.error,
        run.audit.verdict,
        run.model_calls,
        run.files,
        site.workspace.read("totals.csv"),
      ],
      [0, "I wrote totals.csv.", null, "pass", calls, [{ path: "totals.csv", change: "added" }], TOTALS],
    );
    assert.equal(run.cost_usd > 0, fake !== fakeOllama);
  });
}

slow()("with no model, arithmetic and conversions are answered, and any other task says how to get one", async () => {
  using site = installation();
  assert.equal((await site.start(["run", "-"], { stdin: "\ufeffwhat is 17 * 23?\r\n" }).finished).out, "391\n");
  assert.match((await site.run("run", "convert 5 miles to km")).out, /^8\.04672/);
  const { code, out, err } = await site.run("run", "write a poem");
  assert.deepEqual([code, out], [2, ""]);
  assert.match(err, /ollama pull[^]*ANTHROPIC_API_KEY[^]*--mock/);
  const mock = await site.json("run", "write poem.txt", "--mock");
  assert.deepEqual([mock.code, mock.audit.verdict, mock.cost_usd], [0, "skipped", 0]);
  assert.match(mock.answer, /mock/);
});

slow()("runs, show, logs and --events tell the same story", async () => {
  using site = installation();
  const dry = await site.json("run", "--plan", site.plan([write("a", "a.txt", "a\n")]), "--dry-run");
  assert.deepEqual([dry.code, dry.status, statuses(dry)], [0, "planned", { a: "pending" }]);
  const events = (await site.run("approve", "last", "--events")).out.trim().split("\n").map((line) => JSON.parse(line));
  const [runs, logs, shown, plan, text] = await Promise.all([
    site.json("runs"),
    site.json("logs", "last"),
    site.run("show", "last"),
    site.run("show", "last", "--plan"),
    site.run("logs", "last", "--follow", "--full"),
  ]);
  assert.deepEqual(runs.map(({ id, status }) => [id, status]), [[dry.id, "done"]]);
  assert.deepEqual(logs.slice(-events.length), events);
  assert.equal(events.at(-1).status, "done");
  assert.match(shown.out, /✓ a +done +write_file[^]*\+ a\.txt/);
  assert.match(text.out, /\d\d:\d\d:\d\d +write_file a\.txt[^]*Stopped: done/);
  assert.equal((await site.start(["run", "--plan", "-", "--yes"], { stdin: plan.out }).finished).code, 0);
});

slow(testWithShell)(
  "a secret reaches no screen, journal, trace or model, and its mask is never written back",
  async () => {
    const secret = "hunter2-hunter2-hunter2";
    await using ollama = fakeOllama((request) => {
      const seen = request.messages.at(-1).text;
      return [
        call("shell", { command: "cat app.cfg; env" }),
        call("write_file", { path: "app.cfg", content: seen }),
        seen,
      ][(request.messages.length - 1) / 2];
    });
    using site = installation({
      servers: [ollama],
      env: { MY_API_TOKEN: secret },
      files: { "app.cfg": `token=${secret}\n` },
    });
    const results = [
      await site.run("run", `look at app.cfg; my token is ${secret}`, "--yes", "--no-audit", "--events"),
    ];
    results.push(
      ...await Promise.all(
        [["logs", "last", "--full"], ["show", "last"], ["runs", "--json"], ["export", "last"]].map((args) =>
          site.run(...args)
        ),
      ),
    );
    const stored = [...Deno.readDirSync(site.home.path)].filter(({ name }) => name.startsWith("agentcore.db")).map((
      { name },
    ) => site.home.read(name));
    const everything = JSON.stringify([results, ollama.requests.map(({ body }) => body), stored]);
    assert.ok(!everything.includes(secret) && everything.includes("[redacted:MY_API_TOKEN]"));
    assert.equal(site.workspace.read("app.cfg"), `token=${secret}\n`);
  },
);

slow(testWithShell)("control characters from a tool never reach the terminal", async () => {
  using site = installation();
  const nasty = String.raw`a\033]0;title\007\033[2J\302\2331mb\r`;
  const plan = site.plan([
    shell("a", `printf '${nasty}'; printf '${nasty}' >&2; printf '${nasty}' > "$(printf 'f\\033[1m')"`),
  ], { goal: "\x1b[31m" });
  const results = [await site.run("run", "--plan", plan, "--yes")];
  const looks = [["show", "last"], ["show", "last", "--json"], ["show", "last", "--plan"], ["logs", "last", "--full"], [
    "runs",
  ], ["export", "last"]];
  results.push(...await Promise.all(looks.map((args) => site.run(...args))), await site.run("undo", "last"));
  assert.equal(results[0].out, "ab\n");
  for (const { out, err } of results) assert.doesNotMatch(out + err, /[^\P{Cc}\n]/u);
});

slow()("init keeps what exists and pulls a model when told to, and doctor then finds it", async () => {
  await using ollama = fakeOllama([], { models: [] });
  using site = installation({
    servers: [ollama],
    home: { "config.yaml": "\ufeff# mine\r\nbudget: { per_run: '0.5' }\r\n" },
  });
  assert.equal((await site.run("run", "write a poem", "--yes")).code, 2);
  assert.deepEqual(ollama.pulls, [], "--yes on a run approves a plan, not a download");
  const init = await site.json("init", "--yes");
  assert.deepEqual([init.files.map(({ created }) => created), init.pulled], [[false, true, true], true]);
  assert.match(init.err, /█.* 100%/);
  assert.deepEqual([site.home.path, site.home.join(".env")].map((path) => Deno.statSync(path).mode & 0o777), [
    0o700,
    0o600,
  ]);
  const doctor = await site.run("doctor");
  assert.equal(doctor.code, 0);
  assert.match(doctor.out, /\$0\.50 a run[^]*worker model +ollama\/qwen[^]*sandbox[^]*limits +time: enforced/);
});
