import assert from "node:assert/strict";
import { keepServing } from "../../src/daemon/daemon.ts";
import { appendToLog } from "../../src/daemon/log.ts";
import { DaemonState } from "../../src/daemon/state.ts";
import { viewRun } from "../../src/lifecycle/queries.ts";
import { submitRun } from "../../src/lifecycle/queue.ts";
import { eventually, installation } from "../support/agentcore.ts";
import { startDaemon } from "../support/daemon.ts";
import { fakeOllama } from "../support/fake_models.ts";
import { slow } from "../support/needs.ts";
import { inProcess } from "../support/service.ts";
import { tempFolder } from "../support/temp.ts";

slow()("one daemon runs for a home folder, and status tells of it or of why there is none", async () => {
  using site = installation();
  using other = installation();
  await using daemon = await startDaemon(site);
  const [second, samePort, status, stray] = await Promise.all([
    site.run("daemon", "--port", "0"),
    other.run("daemon", "--port", String(daemon.port)),
    site.json("daemon", "status"),
    site.run("daemon", "stop"),
  ]);
  assert.deepEqual([second.code, samePort.code, stray.code], [2, 2, 2]);
  assert.match(second.err, new RegExp(`already running.*process ${daemon.child.pid}`));
  assert.deepEqual([status.running, status.pid, status.port, status.health.ok], [
    true,
    daemon.child.pid,
    daemon.port,
    true,
  ]);

  await daemon.kill();
  other.home.write("config.yaml", "budget: lots");
  const [afterKill, underLaunchd] = await Promise.all([
    site.json("daemon", "status"),
    other.run("daemon", "--launchd"),
  ]);
  assert.deepEqual([afterKill.running, afterKill.code, underLaunchd.code], [false, 1, 0]);
  assert.match((await other.run("daemon", "status")).out, /not running\.\nDaemon could not start: .*config\.yaml:1/);
});

slow()(
  "it keeps to its concurrency, takes up changed settings, and after a stop resumes only its own runs",
  async () => {
    const answer = Promise.withResolvers();
    await using model = fakeOllama(() => answer.promise);
    using site = await inProcess({ servers: [model], home: { "config.yaml": "daemon: { concurrency: 1 }" } });
    const request = { task: "Say hello", cwd: site.workspace.path, mode: "direct", audit: false };
    const statusOf = (id) => viewRun(site.service, id).status;

    const terminal = new AbortController();
    const interrupted = site.start(request.task, request, { attended: false, signal: terminal.signal });
    await eventually(() => model.requests.length === 1);
    terminal.abort();
    const ids = await Promise.all([1, 2, 3].map(() => submitRun(site.service, request)));

    const launcher = { ...site, start: site.launch };
    await using first = await startDaemon(launcher);
    const logged = (pattern) => eventually(() => first.log().some((record) => pattern.test(JSON.stringify(record))));
    await eventually(() => model.requests.length === 2);
    site.home.write("config.yaml", "daemon: { concurrency: [");
    await logged(/earlier settings stay in use.*config\.yaml/);
    assert.equal(model.requests.length, 2);
    site.home.write("config.yaml", "daemon: { concurrency: 2 }");
    await eventually(() => model.requests.length === 3 && first.health().ok && first.health().queued === 1);

    assert.equal((await first.stop()).code, 0);
    assert.deepEqual(ids.map(statusOf).sort(), ["interrupted", "interrupted", "running"]);
    answer.resolve("Hello.");
    await using _ = await startDaemon(launcher);
    await eventually(() => ids.every((id) => statusOf(id) === "done"));
    assert.equal(statusOf((await interrupted).id), "interrupted");
  },
);

slow()("a part that fails shows in the health, redacted, and is started again", async () => {
  using site = await inProcess({ env: { SHOP_TOKEN: "hunter2-Zq81-very-secret" } });
  const daemon = new DaemonState(site.service, new AbortController().signal, () => {});
  let starts = 0;
  const serving = keepServing(daemon, "part", () => {
    return ++starts === 1 ? Promise.reject(new Error("Refused hunter2-Zq81-very-secret")) : Promise.resolve();
  });
  await eventually(async () => !(await daemon.health()).ok);
  assert.equal((await daemon.health()).parts.part.detail, "Refused [redacted:SHOP_TOKEN]");
  await serving;
  assert.deepEqual([starts, (await daemon.health()).ok], [2, true]);
  assert.match(site.home.read("logs/daemon.log"), /"detail":"Refused \[redacted:SHOP_TOKEN\]"/);
});

Deno.test("the log is rotated, keeps its newest records whole and in order, and is private", () => {
  using home = tempFolder();
  for (let n = 0; n < 100; n++) appendToLog(home.path, { time: "", level: "info", message: "a\nb", n }, 300);
  const files = ["daemon.log.3", "daemon.log.2", "daemon.log.1", "daemon.log"].map((name) => `logs/${name}`);
  const kept = files.map(home.read).join("").trim().split("\n").map((line) => JSON.parse(line).n);
  assert.deepEqual(kept, Array.from(kept, (_, index) => 100 - kept.length + index));
  assert.ok(!home.has("logs/daemon.log.4") && files.every((name) => home.read(name).length <= 300));
  assert.equal(Deno.statSync(home.join("logs/daemon.log")).mode & 0o777, 0o600);
});
