import assert from "node:assert/strict";
import { testNeeding, works } from "../support/needs.ts";
import { picture, shell, workbench } from "./support.ts";

Deno.test("a patch reads as git's, with notes for what is not text", async () => {
  using bench = workbench({ a: "1\n2\n3", bin: new Uint8Array([0, 1]), run: "x" });
  shell(bench.root.path, "chmod 644 run");
  const script = String.raw`printf '1\ntwo\n3' > a; printf '\0' > bin; chmod 755 run; ln -s a link; mkdir empty`;
  assert.equal(
    await bench.snapshots.patch([await bench.span(() => shell(bench.root.path, script))]),
    String.raw`Empty folder empty added
diff --git a/a b/a
--- a/a
+++ b/a
@@ -1,3 +1,3 @@
 1
-2
+two
 3
\ No newline at end of file
diff --git a/bin b/bin
Binary files a/bin and b/bin differ
diff --git a/link b/link
new file mode 120000
--- /dev/null
+++ b/link
@@ -0,0 +1 @@
+a
\ No newline at end of file
diff --git a/run b/run
old mode 100644
new mode 100755
`,
  );
});

Deno.test("the user's edit between spans is not shown as the run's", async () => {
  using bench = workbench({ a: "0\n" });
  const first = await bench.span(() => bench.root.write("a", "1\n"));
  bench.root.write("a", "1\nmine\n");
  const second = await bench.span(() => bench.root.write("a", "2\nmine\n"));
  assert.deepEqual((await bench.snapshots.patch([first, second])).match(/^[+-]\w+/gm), ["-0", "+1", "-1", "+2"]);
});

testNeeding("git", works("git", "--version"))("git applies a patch, even one too slow to make short", async () => {
  const lines = (step) => Array.from({ length: 40_000 }, (_, n) => n * step % 40_009).join("\n");
  const files = {
    'm" v': "moved",
    nest: "nested",
    "a b": "x\n",
    'q"\né': "\ufeffa\r\nb\r\n",
    gone: "g\n",
    turns: "t",
    emptied: "e\n",
    huge: lines(7),
  };
  using bench = workbench(files);
  const span = await bench.span(() => {
    const changed = {
      "a b": "y",
      'q"\né': "\ufeffa\r\nc\r\n",
      "d/new": "n\n",
      blank: "",
      emptied: "",
      huge: lines(11),
    };
    for (const [name, content] of Object.entries(changed)) bench.root.write(name, content);
    shell(bench.root.path, "rm gone turns; ln -s blank turns; mv 'm\" v' d/; mv nest n; mkdir nest; mv n nest/nest");
  });
  bench.home.write("run.patch", await bench.snapshots.patch([span]));
  using copy = workbench(files);
  shell(copy.root.path, `git apply ${bench.home.join("run.patch")}`);
  assert.deepEqual(picture(copy.root.path), picture(bench.root.path));
});

Deno.test("a file that was only moved is a move, told from its twins by its name", async () => {
  using bench = workbench({ a: "twin", b: "twin", old: "renamed", edited: "1", blank: "", gone: "" });
  const span = await bench.span(() =>
    shell(bench.root.path, "mkdir d; mv a b blank edited d; echo 2 > d/edited; mv old new; rm gone; touch come")
  );
  const moves = (await bench.snapshots.changes([span])).flatMap(({ from, path }) => from ? `${from} ${path}` : []);
  assert.deepEqual(moves, ["a d/a", "b d/b", "blank d/blank", "old new"]);
  assert.match(await bench.snapshots.patch([span]), /^diff --git a\/old b\/new\nrename from old\nrename to new\ndiff/m);
});

Deno.test("files too large to read are not taken for each other, though their sizes and times agree", async () => {
  using bench = workbench({ a: "1", b: "2", c: "3" }, { max_file_mb: 0 });
  shell(bench.root.path, "touch -r a b c");
  const span = await bench.span(() => shell(bench.root.path, "mv a a2; mv b b2; mkdir d; mv c d"));
  const moves = (await bench.snapshots.changes([span])).flatMap(({ from, path }) => from ? `${from} ${path}` : []);
  assert.deepEqual(moves, ["c d/c"]);
});
