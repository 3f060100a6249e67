import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { kill } from "../../sandbox/guest/processes.ts";
import { startHostRunner } from "../../sandbox/runner/host_runner.ts";
import { RUNNER_ENV, spawnRunner } from "../../sandbox/runner/launch.ts";
import { Runner } from "../../sandbox/runner/runner.ts";
import { RUNNER_ARGUMENT, WORKER_ARGUMENT } from "../../sandbox/worker_argument.ts";
import { slow } from "../support/needs.ts";
import { tempFolder } from "../support/temp.ts";
import { capture, isRunning, openFixture, policyIn, testOn, until } from "./fixture.ts";

const DRIVE = fileURLToPath(import.meta.resolve("./drive.ts"));
const SECRET = { env: { TOKEN: "canary" } };
const COUNT_PROCESSES = "pids=(/proc/[0-9]*); echo ${#pids[@]}";
/** The kernel reuses the number of a namespace, so the runner's start time is part of the name. */
const NAME_SANDBOX = "echo $(readlink /proc/self/ns/pid) $(cut -d' ' -f22 /proc/1/stat)";
const waitFor = (name) => `until [ -e ${name} ]; do sleep 0.01; done`;

/** The runners of a fixture that are alive. */
function runnersOf({ policy }) {
  return [...Deno.readDirSync("/proc")].filter(({ name }) => {
    try {
      const [program, ...args] = Deno.readTextFileSync(`/proc/${name}/cmdline`).split("\0");
      return program.endsWith("deno") && args.includes(`${policy.scratch}/backend/main.js`);
    } catch {
      return false;
    }
  }).map(({ name }) => Number(name));
}

for (const backend of ["bubblewrap", "docker"]) {
  const test = testOn[backend];

  test(`${backend}: commands share a sandbox, and find no process, variable or script of the one before`, async () => {
    await using box = await openFixture(backend);
    const first = await box.shell(`${NAME_SANDBOX}; echo "$0"; export LEFT=1; (env -i setsid sleep 60 &)`);
    const [sandbox, script] = first.stdout.split("\n");
    const second = await box.shell(
      `${NAME_SANDBOX}; echo "[$LEFT]"; ${COUNT_PROCESSES}; while [ -e ${script} ]; do :; done; echo gone`,
    );
    assert.equal(second.stdout, `${sandbox}\n[]\n2\ngone\n`);
  });

  test(`${backend}: a command can neither read nor stop the runner`, async () => {
    await using box = await openFixture(backend);
    const first = await box.shell(`${NAME_SANDBOX}
      for part in environ mem fd/0 fd/1; do (exec </proc/1/$part) 2>/dev/null && echo "opened $part"; done
      for signal in STOP KILL TERM INT HUP USR1; do kill -$signal 1; done; exit 3`);
    assert.deepEqual(first, { code: 3, stdout: (await box.shell(NAME_SANDBOX)).stdout, stderr: "" });
  });

  test(`${backend}: a command with secrets shares its sandbox with none before, beside or after it`, async () => {
    await using box = await openFixture(backend);
    const before = await box.shell(`${NAME_SANDBOX}; ipcmk --queue >/dev/null`);
    const secret = box.shell(`${NAME_SANDBOX}; ipcs -q | grep -c ^0x; touch up; ${waitFor("done")}`, SECRET);
    await until(() => box.root.has("work/up"));
    const search = `${NAME_SANDBOX}; cat /proc/*/environ 2>/dev/null | grep -ac TOKEN=canary`;
    const beside = await box.shell(search);
    const otherSecret = await box.shell(search, { env: { OTHER: "1" } });
    box.root.write("work/done", "");

    const results = [await secret, beside, otherSecret].map(({ stdout }) => stdout.split("\n"));
    assert.deepEqual(results.map(([, found]) => found), ["0", "0", "0"]);
    assert.equal(new Set(results.map(([sandbox]) => sandbox)).size, 3);
    assert.equal(`${results[1][0]}\n`, before.stdout);
    await until(() => runnersOf(box).length === 1);
  });

  test(`${backend}: a warm runner goes to the first command, and to no other if that has secrets`, async () => {
    await using box = await openFixture(backend);
    box.sandbox.warmUp();
    await until(() => runnersOf(box).length === 1);
    const warm = runnersOf(box);
    const secret = box.shell(`ipcmk --queue; touch up; ${waitFor("go")}`, SECRET);
    await until(() => box.root.has("work/up"));
    assert.deepEqual(runnersOf(box), warm);
    box.root.write("work/go", "");
    assert.equal((await secret).code, 0);
    await until(() => runnersOf(box).length === 0);
    assert.equal((await box.shell("ipcs -q | grep -c ^0x")).stdout, "0\n");
  });

  test(`${backend}: a process that hides its origin ends with its own command, not with another`, async () => {
    await using box = await openFixture(backend);
    const mark = crypto.randomUUID();
    const hide = (mark, code) => `(env -i MARK=${mark} /usr/bin/setsid /bin/sh -c '${code}' &)`;
    const neighbour = box.shell(`${hide("other", `touch up; ${waitFor("go")}; touch alive`)}
      ${waitFor("alive")}`);
    await until(() => box.root.has("work/up"));
    await box.shell(`${hide(mark, "touch hidden; exec sleep 300")}; ${waitFor("hidden")}`);
    assert.equal(isRunning(mark), false);
    box.root.write("work/go", "");
    assert.equal((await neighbour).code, 0);
  });

  test(`${backend}: a command that kills its own process group spares an earlier and a later one`, async () => {
    await using box = await openFixture(backend);
    const first = box.shell(`touch first; ${waitFor("third")}; kill -KILL 0`);
    await until(() => box.root.has("work/first"));
    assert.equal((await box.shell("kill -KILL 0")).code, 137);
    const third = box.shell(`touch third; ${waitFor("go")}`);
    assert.equal((await first).code, 137);
    box.root.write("work/go", "");
    assert.equal((await third).code, 0);
  });

  test(`${backend}: git's config stays read-only however often the user replaces it`, async () => {
    await using box = await openFixture(backend, { "work/.git/config": "old" }, { git: true });
    const config = box.root.join("work/.git/config");
    await box.shell("true");
    // After two replacements the file often has its first inode number again.
    for (const texts of [["one"], ["two", "three"]]) {
      for (const text of texts) {
        Deno.writeTextFileSync(`${config}.lock`, text);
        Deno.renameSync(`${config}.lock`, config);
      }
      const stdin = new Blob(["input "]).stream();
      const { stdout, stderr } = await box.shell("cat - .git/config; echo planted >.git/config", { stdin });
      assert.equal(stdout, `input ${texts.at(-1)}`);
      assert.match(stderr, /Read-only file system/);
    }
    await until(() => runnersOf(box).length === 1);
  });

  test(`${backend}: megabytes of input reach a command, which need not read them`, async () => {
    await using box = await openFixture(backend);
    const input = () => ({ stdin: new Blob([new Uint8Array(3e6)]).stream() });
    assert.equal((await box.shell("wc -c", input())).stdout, "3000000\n");
    assert.equal((await box.shell("exit 4", input())).code, 4);
  });

  test(`${backend}: if the runner dies, its command fails and the next one gets a new runner`, async () => {
    await using box = await openFixture(backend);
    const onStdout = () => runnersOf(box).forEach((pid) => Deno.kill(pid, "SIGKILL"));
    await assert.rejects(box.shell("echo up; sleep 300", { onStdout }), { name: "ToolError", message: /stopped/ });
    assert.equal((await box.shell("echo next")).stdout, "next\n");
  });
}

testOn.bubblewrap("a limit ends the command that passed it, and spares its neighbour", async () => {
  await using box = await openFixture("bubblewrap", {}, { settings: { processes: 20 } });
  const neighbour = box.shell(`touch up; ${waitFor("go")}`);
  await until(() => box.root.has("work/up"));
  assert.equal((await box.shell("for i in $(seq 30); do (setsid sleep 300 &); done; sleep 300")).limit, "processes");
  box.root.write("work/go", "");
  assert.deepEqual(await neighbour, { code: 0, stdout: "", stderr: "" });
});

testOn.bubblewrap("a caller that fails to take the output loses only its own command", async () => {
  await using box = await openFixture("bubblewrap");
  const neighbour = box.shell(waitFor("go"));
  const onStdout = () => assert.fail("disk full");
  await assert.rejects(box.shell("echo up; sleep 300", { onStdout }), /disk full/);
  box.root.write("work/go", "");
  assert.equal((await neighbour).code, 0);
});

slow(testOn.bubblewrap)(
  "closing at any moment of a warm-up leaves no runner, and a later warm-up starts none",
  async () => {
    for (const ms of [0, 2, 5, 10, 30, 150]) {
      await using box = await openFixture("bubblewrap");
      box.sandbox.warmUp();
      if (ms) await new Promise((resolve) => setTimeout(resolve, ms));
      await box.sandbox.close();
      box.sandbox.warmUp();
      assert.deepEqual(runnersOf(box), []);
    }
  },
);

testOn.bubblewrap("a warm-up that fails is silent, and the first command gives the reason", async () => {
  await using box = await openFixture("bubblewrap");
  Deno.removeSync(box.policy.inputs);
  box.sandbox.warmUp();
  await assert.rejects(box.shell("true"), { name: "ToolError", message: /did not start.*inputs/ });
  Deno.removeSync(box.policy.scratch, { recursive: true });
  box.sandbox.warmUp();
});

for (const backend of ["bubblewrap", "seatbelt"]) {
  testOn[backend]?.(`${backend}: a command does not inherit what the user's shell left open`, async () => {
    using root = tempFolder({ outside: "" });
    const program = { language: "shell", code: "echo out >&7 || echo closed" };
    const drive = [Deno.execPath(), "run", "-A", "--no-check", DRIVE]
      .concat([policyIn(root, backend), program, { ...program, ...SECRET }].map((value) => JSON.stringify(value)));
    const args = ["-c", 'exec "$@" 7>outside', "sh", ...drive];
    const { stdout } = await new Deno.Command("sh", { args, cwd: root.join(".") }).output();
    assert.deepEqual([new TextDecoder().decode(stdout), root.read("outside")], ["closed\nclosed\n", ""]);
  });
}

const shellOn = (runner, code, options) =>
  capture(
    (all) => runner.run({ argv: ["/bin/sh", "-c", code], cwd: "/", env: { PATH: "/usr/bin:/bin" } }, all),
    options,
  );

Deno.test("outside a namespace, as under Seatbelt, the runner ends process groups and keeps limits", async () => {
  using root = tempFolder();
  const runner = startHostRunner(root.path, { memory_mb: 1024, processes: 10 });
  const mark = crypto.randomUUID();
  const job = `MARK=${mark} sleep 300 &`;
  assert.deepEqual(await shellOn(runner, `${job} echo done`), { code: 0, stdout: "done\n", stderr: "" });
  assert.equal((await shellOn(runner, `for i in $(seq 20); do ${job} done; wait`)).limit, "processes");
  await assert.rejects(shellOn(runner, `${job} echo up; wait`, { onStdout: () => runner.close() }), /stopped/);
  await until(() => !isRunning(mark));
});

Deno.test("agentcore's own program can be the runner, as a compiled binary must", async () => {
  using cache = tempFolder();
  const argv = [Deno.execPath(), "run", "-A", "--no-config", DRIVE, WORKER_ARGUMENT, RUNNER_ARGUMENT];
  const child = spawnRunner(argv, { ...RUNNER_ENV, DENO_DIR: cache.path });
  const runner = new Runner({ child, destroy: () => kill(child.pid) });
  const result = await shellOn(runner, "echo hi; exit 3").finally(() => runner.close());
  assert.deepEqual(result, { code: 3, stdout: "hi\n", stderr: "" });
});
