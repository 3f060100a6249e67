import assert from "node:assert/strict";
import { slow } from "../support/needs.ts";
import { tempFolder } from "../support/temp.ts";
import { KB, picture, shell, sleep, workbench } from "./support.ts";

const paths = (list) => list.map(({ path }) => path);
const run = (bench, script) => bench.span(() => shell(bench.root.path, script));

Deno.test("ignored, binary and large files and nested repositories come back; the user's git is left alone", async () => {
  const large = new Uint8Array(3 * 2 ** 20).map((_, at) => at % 251);
  using bench = workbench({ ".gitignore": "*", ".git/HEAD": "1", "lib/.git/HEAD": "x", ".env": "k", large });
  const original = picture(bench.root.path);
  await bench.snapshots.revert([await run(bench, "rm -r lib .env large; printf 2 > .git/HEAD")]);
  assert.equal(bench.root.read(".git/HEAD"), "2");
  bench.root.write(".git/HEAD", "1");
  assert.deepEqual(picture(bench.root.path), original);
});

Deno.test("the user's later edits are named and nothing changes, unless forced", async () => {
  using bench = workbench({ a: "a", b: "b", c: "c", own: "own" });
  const span = await run(bench, "printf A > a; printf B > b; rm c; touch d");
  shell(bench.root.path, "printf mine > a; printf mine > c; chmod 700 d; printf mine > own");
  const edited = picture(bench.root.path);
  await assert.rejects(bench.snapshots.revert([span]), { name: "ConflictError", paths: ["a", "c", "d"] });
  assert.deepEqual(picture(bench.root.path), edited);
  const undo = await bench.snapshots.revert([span], { force: true });
  assert.deepEqual(["a", "b", "c", "own"].map(bench.root.read), ["a", "b", "c", "mine"]);
  await bench.snapshots.revert([undo.span]);
  assert.deepEqual(picture(bench.root.path), edited);
});

Deno.test("running the tests again, which rewrites their cache, does not stand in the way of undo", async () => {
  using bench = workbench({ "app.py": "bug" });
  const span = await run(bench, "printf fix > app.py; mkdir -p .pytest_cache/v; printf 1 > .pytest_cache/v/nodeids");
  shell(bench.root.path, "printf 2 > .pytest_cache/v/nodeids; printf 2 > .pytest_cache/v/lastfailed");
  await bench.snapshots.revert([span]);
  assert.equal(bench.root.read("app.py"), "bug");
  assert.deepEqual([".pytest_cache/v/nodeids", ".pytest_cache/v/lastfailed"].map(bench.root.read), ["2", "2"]);
});

Deno.test("what changes between spans is the user's", async () => {
  using bench = workbench({ both: "0", later: "0", own: "0" });
  const first = await run(bench, "printf 1 > both");
  shell(bench.root.path, "printf mine | tee both later own");
  const second = await run(bench, "printf 2 | tee both later");
  assert.deepEqual(await bench.changes([first, second]), ["modified both", "modified later"]);
  await assert.rejects(bench.snapshots.revert([first, second]), { paths: ["both"] });
  await bench.snapshots.revert([first, second], { force: true });
  assert.deepEqual(["both", "later", "own"].map(bench.root.read), ["0", "mine", "mine"]);
});

Deno.test("a run and its undo cancel out, so an edit made after them survives a rewind", async () => {
  using bench = workbench({ a: "0" });
  const first = await run(bench, "printf 1 > a");
  const undo = await bench.snapshots.revert([first]);
  bench.root.write("a", "mine");
  await bench.snapshots.revert([first, undo.span, await run(bench, "printf 2 > a")]);
  assert.equal(bench.root.read("a"), "mine");
});

Deno.test("a folder that the run made keeps the user's files", async () => {
  using bench = workbench({ was_file: "x" });
  const span = await run(bench, "rm was_file; mkdir -p out/deep out/other was_file; touch out/deep/run");
  shell(bench.root.path, "touch out/deep/mine was_file/mine");
  const { unrestorable } = await bench.snapshots.revert([span]);
  const left = Object.keys(picture(bench.root.path)).sort();
  assert.deepEqual(left, [".", "out", "out/deep", "out/deep/mine", "was_file", "was_file/mine"]);
  assert.deepEqual(paths(unrestorable), ["was_file"]);
});

Deno.test("nothing is written through a link, symbolic or hard", async () => {
  using outside = tempFolder({ f: "outside", same: "same" });
  using bench = workbench({ "d/f": "f", "e/f": "f", soft: "s", hard: "h", same: "same" });
  shell(bench.root.path, "chmod 600 same; chmod 750 e");
  const [original, untouched] = [picture(bench.root.path), picture(outside.path)];
  const there = outside.path;
  const span = await run(
    bench,
    `rm -r d e/f soft hard same; ln -s ${there} d; ln -s ${there}/f soft; ln ${there}/f hard; ln ${there}/same same`,
  );
  shell(bench.root.path, `rmdir e; ln -s ${there} e`);
  await assert.rejects(bench.snapshots.revert([span]), { paths: ["e"] });
  await bench.snapshots.revert([span], { force: true });
  assert.deepEqual([picture(bench.root.path), picture(outside.path)], [original, untouched]);
});

Deno.test("a missing snapshot is refused, and a damaged copy costs only its own file", async () => {
  using bench = workbench({ a: "first", c: "other" });
  const span = await run(bench, "printf second > a; touch b; rm c");
  const damaged = picture(bench.root.path);
  for (const before of ["0".repeat(32), "../cache", ""]) {
    await assert.rejects(bench.snapshots.revert([{ ...span, before }]), { name: "InputError", message: /missing/ });
  }
  assert.deepEqual(picture(bench.root.path), damaged);
  bench.spoil("first");
  const { unrestorable } = await bench.snapshots.revert([span]);
  assert.deepEqual(unrestorable, [
    { path: "a", reason: "its stored copy is missing or damaged" },
    { path: "b", reason: "left in place, since it may hold what is left of a" },
  ]);
  assert.deepEqual(["a", "b", "c"].map(bench.root.read), ["second", "", "other"]);
});

Deno.test("a file that cannot be stored is reported, and never destroyed", async () => {
  const big = "x".repeat(2000);
  using bench = workbench({ moved: big, edited: big, mode: big, grows: "g", small: "s" }, { max_file_mb: KB });
  const { mode } = Deno.statSync(bench.root.join("mode"));
  const span = await run(bench, "mv moved there; tr x y < there > edited; chmod 700 mode; cp there grows; rm small");
  assert.deepEqual(await bench.changes([span]), [
    "modified edited",
    "modified grows",
    "modified mode",
    "deleted moved",
    "deleted small",
    "added there",
  ]);
  const { unrestorable } = await bench.snapshots.revert([span], { force: true });
  assert.deepEqual(paths(unrestorable), ["edited", "moved", "there"]);
  assert.deepEqual(["there", "grows", "small"].map(bench.root.read), [big, "g", "s"]);
  assert.equal(Deno.statSync(bench.root.join("mode")).mode, mode);
});

Deno.test("excluded files are never deleted, even if the setting changed during the span", async () => {
  using bench = workbench({ "vendor/a": "a" }, { exclude: ["vendor"] });
  const span = await run(bench, "mkdir -p app/vendor; touch app/vendor/b app/c");
  assert.deepEqual(paths((await bench.snapshots.revert([span])).unrestorable), ["app/vendor"]);
  const wider = bench.open({ exclude: [] });
  await wider.revert([{ before: span.before, after: (await wider.take()).id }]);
  assert.ok(bench.root.has("vendor/a"));
});

/** A run that is killed, after which the user works on before the closing snapshot. */
async function killedRun(bench, runScript, userScript) {
  let untilMs;
  await sleep(50);
  const span = await bench.span(async () => {
    shell(bench.root.path, runScript);
    untilMs = Date.now();
    await sleep(50);
    shell(bench.root.path, userScript);
  });
  return { ...span, untilMs };
}

Deno.test("what changed after a kill is the user's, also once the run is undone and redone", async () => {
  using bench = workbench({ run: "0", own: "0", "d/gone": "0", "e/gone": "0" });
  const span = await killedRun(
    bench,
    "printf 1 > run; rm d/gone e/gone; mkdir out; touch out/run",
    "printf mine | tee own d/mine out/mine; mkdir folder",
  );
  const expected = ["deleted d/gone", "deleted e/gone", "added out", "added out/run", "modified run"];
  assert.deepEqual(await bench.changes([span]), expected);
  const undo = await bench.snapshots.revert([span]);
  assert.deepEqual(["run", "d/gone", "own", "out/mine"].map(bench.root.read), ["0", "0", "mine", "mine"]);
  assert.equal((await bench.snapshots.revert([undo.span])).span.after, span.after);
  assert.deepEqual(await bench.changes([span]), expected);
});

slow()("after a kill, the user's deletions and moved folders stay, and force restores the deleted", async () => {
  using bench = workbench({ "d/gone": "0", "d/edited": "0", "photos/p": "p" });
  const span = await killedRun(bench, "true", "sleep 1; rm d/gone; printf 1 > d/edited; mv photos album");
  assert.deepEqual(paths((await bench.snapshots.revert([span])).unrestorable), ["d/edited", "d/gone"]);
  assert.deepEqual(["d/gone", "album/p"].map(bench.root.has), [false, true]);
  await bench.snapshots.revert([span], { force: true });
  assert.deepEqual(["d/gone", "d/edited", "album/p"].map(bench.root.read), ["0", "1", "p"]);
});

Deno.test("locked files and folders are reported and get their modes back", { ignore: Deno.uid() === 0 }, async () => {
  using bench = workbench({ file: "f", "shut/a": "a", "listed/b": "b" });
  const original = picture(bench.root.path);
  const span = await run(bench, "chmod 000 file shut; chmod 600 listed");
  assert.deepEqual(paths(await bench.snapshots.findOmissions()), ["file", "listed", "shut"]);
  assert.deepEqual(await bench.changes([span]), ["modified file", "modified listed", "modified shut"]);
  assert.deepEqual(paths((await bench.snapshots.revert([span])).unrestorable), ["listed", "shut"]);
  assert.deepEqual(picture(bench.root.path), original);
});

Deno.test("what changed after the last sign of life is named, and is undone by its name", async () => {
  using bench = workbench({ spoiled: "good" });
  const span = await killedRun(bench, "true", "printf bad > spoiled; touch new");
  const { unrestorable, unsure } = await bench.snapshots.revert([span]);
  assert.deepEqual([paths(unrestorable), paths(unsure)], [["spoiled"], ["new"]]);
  await bench.snapshots.revert([span], { paths: ["spoiled"] });
  assert.deepEqual([bench.root.read("spoiled"), bench.root.has("new")], ["good", true]);
});

Deno.test("an undo whose record cannot be stored still leads back to the run's files", async () => {
  using bench = workbench({ a: "0" });
  const span = await run(bench, "printf 1 > a");
  await assert.rejects(bench.snapshots.revert([span], { record: () => Promise.reject(new Error("full")) }), /full/);
  const undo = await bench.snapshots.revert([span]);
  assert.equal(bench.root.read("a"), "0");
  await bench.snapshots.revert([undo.span]);
  assert.equal(bench.root.read("a"), "1");
});
