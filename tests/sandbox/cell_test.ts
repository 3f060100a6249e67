/** Bubblewrap runs one command after another in the same cell. None may be able to tell. */
import assert from "node:assert/strict";
import { tempFolder } from "../support/temp.ts";
import { openFixture, policyIn, testOn } from "./fixture.ts";

/** A cell's first command has the process id 2. */
const IS_FIRST = "echo $(($$ == 2))";

testOn.bubblewrap("a cell is used again, and a command finds nothing of the one before", async () => {
  await using box = await openFixture("bubblewrap");
  const first = await box.shell(`${IS_FIRST}; dirname "$0"; setsid sleep 60 &`, { env: { TOKEN: "canary" } });
  const [wasFirst, folder] = first.stdout.split("\n");
  const second = await box.shell(`${IS_FIRST}; echo "[$TOKEN]"; cd /proc; pids=([0-9]*); echo \${#pids[@]}
    test -e ${folder} || echo gone
    for part in environ mem fd/0 fd/1; do (exec <1/$part) 2>/dev/null && echo "opened $part"; done
    kill -KILL 1; kill -STOP 1; exit 3`);
  assert.equal(wasFirst, "1");
  assert.deepEqual(second, { code: 3, stdout: "0\n[]\n2\ngone\n", stderr: "" });
  assert.equal((await box.shell(IS_FIRST)).stdout, "0\n");
});

testOn.bubblewrap("a search for processes by name does not find the keeper's script", async () => {
  await using box = await openFixture("bubblewrap");
  assert.equal((await box.shell("tr -d '\\0 ' </proc/1/cmdline")).stdout, "init");
});

testOn.bubblewrap("a cell is given up once a command has left a trace in it", async () => {
  await using box = await openFixture("bubblewrap");
  const traces = [
    "perl -e 'defined shmget 0, 4096, 0600 or die'",
    "perl -e 'defined semget 0, 1, 0600 or die'",
    "perl -e 'defined msgget 0, 0600 or die'",
    ": >/dev/mqueue/left",
    "echo >/dev/udp/127.0.0.1/9",
    "prlimit --pid 1 --nofile=100",
    "perl -e 'setpriority 0, 1, 19 or die'",
    "chrt --batch --pid 0 1",
    "ionice --class idle --pid 1",
  ];
  for (const trace of traces) {
    const { code, stdout, stderr } = await box.shell(`${IS_FIRST}; ${trace}`);
    assert.deepEqual([code, stdout], [0, "1\n"], `${trace}: ${stderr}`);
  }
  assert.equal((await box.shell(IS_FIRST)).stdout, "1\n");
});

testOn.bubblewrap("commands that run at the same time have a cell each", async () => {
  await using box = await openFixture("bubblewrap");
  const meet = (own, other) =>
    box.shell(`touch ${own}; until [ -e ${other} ]; do sleep 0.01; done; readlink /proc/self/ns/{pid,net,ipc,mnt}`);
  const both = await Promise.all([meet("a", "b"), meet("b", "a")]);
  assert.equal(new Set(both.flatMap(({ stdout }) => stdout.trim().split("\n"))).size, 8);
});

testOn.bubblewrap("git's config stays read-only after the user has replaced it", async () => {
  await using box = await openFixture("bubblewrap", { "work/.git/config": "old" }, { git: true });
  const config = box.root.join("work/.git/config");
  await box.shell("true");
  Deno.writeTextFileSync(`${config}.lock`, "new");
  Deno.renameSync(`${config}.lock`, config);
  const { stdout, stderr } = await box.shell("cat .git/config; echo planted >.git/config");
  assert.equal(stdout, "new");
  assert.match(stderr, /Read-only file system/);
});

testOn.bubblewrap("a command does not inherit what the user's shell left open", async () => {
  using root = tempFolder({ outside: "" });
  const program = { language: "shell", code: "echo out >&7 || echo closed" };
  const drive = [Deno.execPath(), "run", "-A", "--no-check", import.meta.resolve("./drive.ts")]
    .concat([policyIn(root, "bubblewrap"), program].map((value) => JSON.stringify(value)));
  const args = ["-c", 'exec "$@" 7>outside', "sh", ...drive];
  const { stdout } = await new Deno.Command("sh", { args, cwd: root.join(".") }).output();
  assert.deepEqual([new TextDecoder().decode(stdout), root.read("outside")], ["closed\n", ""]);
});
