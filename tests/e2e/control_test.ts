import assert from "node:assert/strict";
import { call, eventually, installation, PASS, shell, statuses, testWithShell, write } from "../support/agentcore.ts";
import { fakeAnthropic } from "../support/fake_models.ts";
import { slow, works } from "../support/needs.ts";
import { byPurpose } from "../support/service.ts";
import { tempFolder } from "../support/temp.ts";

function isRunning(marker) {
  if (Deno.build.os === "darwin") return works("pgrep", "-f", `sleep ${marker}`);
  return [...Deno.readDirSync("/proc")].some(({ name }) => {
    try {
      return /^\d+$/.test(name) && Deno.readTextFileSync(`/proc/${name}/cmdline`).includes(`sleep\0${marker}`);
    } catch {
      return false;
    }
  });
}

const STOPS = [
  ["Ctrl-C", (child) => child.kill("SIGINT"), 130, "interrupted"],
  ["cancel", (_, site) => site.run("cancel", "last"), 130, "cancelled"],
  ["SIGKILL", (child) => child.kill("SIGKILL"), 137, "interrupted"],
];

for (const [name, stop, exit, status] of STOPS) {
  testWithShell(`${name} ends every child, and the cut-off command waits for the user on resume`, async () => {
    using site = installation();
    const marker = `600.${Math.floor(Math.random() * 1e9)}`;
    const slow = `[ -f began ] && exit; touch began; setsid sleep ${marker} & sleep ${marker}`;
    const plan = site.plan([shell("first", "echo x >> once"), shell("slow", slow, { needs: ["first"] })]);
    const { child, finished } = site.start(["run", "--plan", plan, "--yes"]);
    await eventually(() => isRunning(marker));
    assert.match((await site.run("resume", "last")).err, /running in another process/);
    await stop(child, site);
    assert.equal((await finished).code, exit);
    await eventually(() => !isRunning(marker));
    assert.equal((await site.json("runs"))[0].status, status);

    const resumed = await site.json("resume", "last", "--yes");
    assert.deepEqual([resumed.code, resumed.waiting_for[0].card.kind], [3, "unknown-outcome"]);
    const run = await site.json("approve", "last", "slow");
    assert.deepEqual([run.code, site.workspace.read("once"), run.files.map(({ path }) => path)], [0, "x\n", [
      "began",
      "once",
    ]]);
  });
}

slow()("approve edits or skips the node that it names, and never guesses among several", async () => {
  using site = installation({ files: { a: "a", b: "b", c: "c" } });
  const plan = site.plan(["a", "b"].map((id) => ({ id, tool: "delete_file", args: { path: id } })));
  const { code, err } = await site.run("run", "--plan", plan, "--yes");
  assert.equal(code, 3);
  assert.match(err, /a: Allow this high-risk call\?\n {2}delete_file\n {4}path: a\n/);
  assert.match((await site.run("approve", "last")).err, /Name the node.*a, b/);
  assert.equal((await site.run("approve", "last", "a", "--skip")).code, 3);
  const run = await site.json("approve", "last", "--args", '{"path": "c"}');
  assert.deepEqual([run.code, statuses(run), run.files], [0, { a: "skipped", b: "done" }, [{
    path: "c",
    change: "deleted",
  }]]);
  assert.equal((await site.run("approve", "last")).code, 2);
});

slow(testWithShell)(
  "diff and undo cover what a command did, refuse to lose the user's edit, and can be undone",
  async () => {
    const bytes = new Uint8Array([0, 1, 255]);
    using site = installation({ files: { ".gitignore": "*.bin", "data.bin": bytes, "text": "one\r\n", "tool": "" } });
    const damage = "rm data.bin; printf 'two\\r\\n' > text; chmod 700 tool; mkdir empty; ln -s text link";
    await site.run("run", "--plan", site.plan([shell("a", damage)]), "--yes");
    assert.match((await site.run("diff", "last")).out, /data\.bin[^]*-one\r\n\+two\r\n/);

    site.workspace.write("text", "mine");
    const refused = await site.run("undo", "last");
    assert.match(refused.err, /later changes to "text"/);
    assert.deepEqual([refused.code, site.workspace.has("data.bin")], [1, false]);

    assert.equal((await site.run("undo", "last", "--force")).code, 0);
    const mode = Deno.statSync(site.workspace.join("tool")).mode & 0o100;
    assert.deepEqual([Deno.readFileSync(site.workspace.join("data.bin")), site.workspace.read("text"), mode], [
      bytes,
      "one\r\n",
      0,
    ]);
    assert.ok(!site.workspace.has("empty") && !site.workspace.has("link"));
    assert.equal((await site.json("undo", "last")).undone, false);
    assert.deepEqual([site.workspace.read("text"), site.workspace.has("link")], ["mine", true]);
  },
);

slow()("rewind forks a run, and show gives the family", async () => {
  using site = installation();
  const first = await site.json(
    "run",
    "--plan",
    site.plan([write("a", "a", "1"), write("b", "b", "2", { needs: ["a"] })]),
    "--yes",
  );
  const fork = await site.json("rewind", "last", "b", "--args", '{"path": "c"}');
  assert.deepEqual([fork.code, fork.parent, ["a", "b", "c"].map(site.workspace.has)], [
    0,
    { run: first.id, node: "b" },
    [true, false, true],
  ]);
  assert.ok(
    (await site.run("show", first.id)).out.includes(`${first.id} done (this one)\n  ↳ ${fork.id} done, from b`),
  );
});

slow()("a trace replays elsewhere with no model and no side effect, and a changed one diverges", async () => {
  const work = [call("read_file", { path: "in" }), call("write_file", { path: "out.txt", content: "x" }), "Copied."];
  await using claude = fakeAnthropic(byPurpose({ work, audit: [PASS] }));
  using site = installation({
    servers: [claude],
    files: { in: "recorded text sk-ant-api03-abcdefghijklmnopqrstuvwxyz0123456789" },
  });
  const run = await site.json("run", "write out.txt", "--yes");
  const trace = (await site.run("export", "last")).out;

  using traces = tempFolder({
    "same.jsonl": trace,
    "changed.jsonl": trace.replace('"output":"recorded', '"output":"other'),
    "cut.jsonl": trace.slice(0, -20),
  });
  using elsewhere = installation();
  const [here, same, changed, cut] = await Promise.all([
    site.json("replay", "last"),
    elsewhere.json("replay", traces.join("same.jsonl")),
    elsewhere.json("replay", traces.join("changed.jsonl")),
    elsewhere.run("replay", traces.join("cut.jsonl")),
  ]);
  for (const replay of [here, same]) {
    assert.deepEqual([replay.code, replay.answer, replay.nodes, replay.audit, replay.model_calls], [
      0,
      "Copied.",
      run.nodes,
      run.audit,
      0,
    ]);
  }
  assert.deepEqual([changed.code, changed.replay.divergence.step], [1, "node/task/attempt/1/turn/2"]);
  assert.match(cut.err, /cut\.jsonl:\d+: this line is not JSON/);
  assert.deepEqual([elsewhere.workspace.has("out.txt"), claude.requests.length], [false, 4]);
});
