import assert from "node:assert/strict";
import { openSnapshots } from "../../src/workspace/snapshots.ts";
import { fileChanges } from "../../src/workspace/snapshots/history.ts";
import { slow } from "../support/needs.ts";
import { DEFAULTS, KB, picture, settle, shell, workbench } from "./support.ts";

const DAY_MS = 86_400_000;
const paths = (list) => list.map(({ path }) => path);

Deno.test("the same tree gives the same id, in a private store", async () => {
  using one = workbench({ a: "1", "b/c": "2" });
  using two = workbench({ "b/c": "2", a: "1" });
  const { id } = await one.snapshots.take();
  assert.equal((await two.snapshots.take()).id, id);
  two.root.write("b/c", "3");
  assert.notEqual((await two.snapshots.take()).id, id);
  assert.equal(Deno.statSync(one.home.join("snapshots")).mode & 0o777, 0o700);
});

slow()("the stat cache misses no same-size edit, in the same tick or with the time set back", async () => {
  using bench = workbench({ "d/a": "0", "d/b": "b" });
  const edit = (text) => {
    bench.root.write("d/a", text);
    Deno.utimeSync(bench.root.join("d/a"), 1.5, 1.5);
  };
  for (let round = 1; round < 10; round++) {
    assert.deepEqual(await bench.changes([await bench.span(() => edit(`${round}`))]), ["modified d/a"]);
  }
  await settle();
  assert.deepEqual(await bench.changes([await bench.span(() => {})]), []);

  // The cache is trusted by now, which must survive neither other settings nor a lost store.
  assert.deepEqual(paths((await bench.open({ max_file_mb: 0 }).take()).omitted), ["d/a", "d/b"]);
  await bench.open({ enabled: false }).take();
  await bench.snapshots.take();
  Deno.removeSync(bench.home.join("snapshots/objects"), { recursive: true });
  const span = await bench.span(() => {
    edit("x");
    bench.root.write("d/new", "");
  });
  assert.deepEqual(await bench.changes([span]), ["modified d/a", "added d/new"]);
  await bench.snapshots.revert([span]);
  assert.equal(bench.root.read("d/a"), "9");
});

Deno.test("what is left out is listed alike by survey and take, and survey stores nothing", async () => {
  const files = { ".git/HEAD": "x", "sub/.git/HEAD": "y", "sub/node_modules/x": "z", big: "b".repeat(3000) };
  using bench = workbench(files);
  shell(bench.root.path, "mkfifo pipe");
  const settings = { ...DEFAULTS, max_file_mb: 2 * KB, exclude: ["node_modules"] };
  Deno.mkdirSync(bench.root.join("data"));
  const snapshots = openSnapshots({ root: bench.root.path, home: bench.root.join("data"), settings });
  const surveyed = await snapshots.findOmissions();
  assert.deepEqual([...Deno.readDirSync(bench.root.join("data"))], []);
  assert.deepEqual(paths(surveyed), ["big", "data", "pipe", "sub/node_modules"]);
  const first = await snapshots.take();
  assert.deepEqual(first.omitted, surveyed);
  assert.partialDeepStrictEqual(await snapshots.take(), { id: first.id, omitted: first.omitted });
});

Deno.test("names and link targets that are not UTF-8 are listed as left out", {
  ignore: Deno.build.os !== "linux",
}, async () => {
  using bench = workbench();
  shell(bench.root.path, String.raw`touch "$(printf 'a\377')"; ln -s "$(printf '\376')" link`);
  assert.deepEqual((await bench.snapshots.take()).omitted, [
    { path: "a\ufffd", reason: "its name is not UTF-8" },
    { path: "link", reason: "its target is not UTF-8" },
  ]);
});

Deno.test("past the total cap the largest files go, and crossing the cap is not a change", async () => {
  using bench = workbench({ large: "l".repeat(600), small: "s".repeat(100) }, { max_total_mb: KB });
  const span = await bench.span(() => bench.root.write("added", "a".repeat(500)));
  assert.deepEqual(paths(await bench.snapshots.findOmissions()), ["large"]);
  assert.deepEqual(await bench.changes([span]), ["added added"]);
  assert.deepEqual(await bench.changes([await bench.span(() => bench.remove("added"))]), ["deleted added"]);
});

Deno.test("files that vanish during a take are skipped, and a take can be aborted", async () => {
  using bench = workbench(Object.fromEntries(Array.from({ length: 600 }, (_, n) => [`d${n % 20}/${n}`, `${n}`])));
  const remover = new Deno.Command("sh", { args: ["-c", "for d in d*; do rm -r $d; done"], cwd: bench.root.path });
  const removal = remover.spawn().status;
  assert.deepEqual((await bench.snapshots.take()).omitted, []);
  await removal;
  await assert.rejects(bench.snapshots.take({ signal: AbortSignal.abort() }), { name: "AbortError" });
});

Deno.test("turned off, snapshots store no content, see changes, and say why they cannot restore", async () => {
  using bench = workbench({ a: "private text" }, { enabled: false });
  const span = await bench.span(() => bench.root.write("a", "private TEXT"));
  assert.deepEqual(await bench.changes([span]), ["modified a"]);
  for (const object of bench.objects()) assert.doesNotMatch(bench.home.read(`snapshots/objects/${object}`), /private/);
  assert.match(await bench.snapshots.patch([span]), /differ \(snapshots.enabled is false\)/);
  await assert.rejects(bench.open({ enabled: true }).revert([span]), /snapshots.enabled was false/);
});

Deno.test("users see files, links and empty folders", async () => {
  using bench = workbench({ "old/a": "a", turns: "t" });
  const script = "rm -r old turns; mkdir -p new/empty turns; touch new/b turns/c; ln -s new link";
  const changes = await bench.snapshots.changes([await bench.span(() => shell(bench.root.path, script))]);
  assert.deepEqual(fileChanges(changes), [
    { path: "link", change: "added" },
    { path: "new/b", change: "added" },
    { path: "new/empty", change: "added" },
    { path: "old/a", change: "deleted" },
    { path: "turns", change: "deleted" },
    { path: "turns/c", change: "added" },
  ]);
});

Deno.test("prune drops old snapshots and what only they held, once a day", async () => {
  using bench = workbench({ kept: "kept", a: "the old text" });
  const { root, snapshots } = bench;
  const old = await bench.span(() => root.write("a", "newer"));
  await new Promise((resolve) => setTimeout(resolve, 5));
  const nowMs = Date.now() + 30 * DAY_MS;
  const original = picture(root.path);
  const recent = await bench.span(() => ["kept", "a"].forEach(bench.remove));
  assert.ok(bench.stores("the old text"));

  await snapshots.prune(nowMs);
  assert.ok(!bench.stores("the old text"));
  await assert.rejects(snapshots.revert([old]), { name: "InputError", message: /is missing.*keep_days/ });
  await snapshots.prune(nowMs + DAY_MS / 2);
  await snapshots.revert([recent]);
  assert.deepEqual(picture(root.path), original);

  await snapshots.prune(nowMs + 2 * DAY_MS);
  assert.deepEqual(bench.objects(), []);
  await snapshots.revert([await bench.span(() => bench.remove("kept"))]);
  assert.deepEqual(picture(root.path), original);
});

Deno.test("a store that cannot be written gives a clear error", async () => {
  using bench = workbench({ a: "a" });
  bench.home.write("snapshots/objects", "");
  await assert.rejects(bench.snapshots.take(), { name: "InputError", message: /Cannot keep snapshots in/ });
});

Deno.test("past the total cap, dependency folders go before the user's files", async () => {
  const files = { "thesis.docx": "t".repeat(700), "app/node_modules/a": "a".repeat(200), ".venv/b": "b".repeat(300) };
  using bench = workbench(files, { max_total_mb: KB });
  assert.deepEqual(paths((await bench.snapshots.take()).unprotected), [".venv/b"]);
});

Deno.test("a copy that has gone missing is stored again, in a pack or not", async () => {
  using bench = workbench({ small: "small", large: "l".repeat(2 ** 20 + 1) });
  const original = picture(bench.root.path);
  for (const isLost of [(name) => name.startsWith("packs"), (name) => !name.startsWith("packs")]) {
    await bench.snapshots.take({ watch: true });
    for (const name of bench.objects().filter(isLost)) Deno.truncateSync(bench.home.join("snapshots/objects", name), 1);
    await bench.snapshots.revert([await bench.span(() => ["small", "large"].forEach(bench.remove))]);
    assert.deepEqual(picture(bench.root.path), original);
  }
});

Deno.test("a snapshot that fills the disk gives the space back", async () => {
  using bench = workbench({ small: "small", large: "l".repeat(2 ** 20 + 1), more: "m".repeat(2 ** 20) });
  const real = Deno.copyFile;
  Deno.copyFile = (_, to) => {
    Deno.writeTextFileSync(to, "a part");
    return Promise.reject(new Error("No space left on device (os error 28)"));
  };
  await assert.rejects(bench.snapshots.take().finally(() => Deno.copyFile = real), /no space left/);
  assert.deepEqual([bench.objects(), [...Deno.readDirSync(bench.home.join("snapshots/drafts"))]], [[], []]);
  await bench.snapshots.revert([await bench.span(() => bench.remove("more"))]);
  assert.equal(bench.root.read("more").length, 2 ** 20);
});
