import assert from "node:assert/strict";
import { join } from "node:path";
import { SLOW, slow } from "../support/needs.ts";
import { DEFAULTS, picture, shell, workbench } from "./support.ts";

/** Undefined if the child was killed. */
async function inChild({ root, home }, method, args, killAt) {
  const call = { options: { root: root.path, home: home.path, settings: DEFAULTS }, method, args, killAt };
  const { signal, success, stdout } = await new Deno.Command(Deno.execPath(), {
    args: ["run", "-A", join(import.meta.dirname, "child.ts"), JSON.stringify(call)],
    stderr: "inherit",
  }).output();
  if (signal === "SIGKILL") return undefined;
  assert.ok(success);
  return JSON.parse(new TextDecoder().decode(stdout));
}

slow()("an undo killed at any step can be run again, and then undone", async () => {
  using bench = workbench({ "was_file": "a", "was_folder/b": "b", "locked/c": "c" });
  const { root, snapshots } = bench;
  shell(root.path, "chmod 555 locked");
  const original = picture(root.path);
  const span = await bench.span(() =>
    shell(
      root.path,
      `rm -r was_*; mkdir was_file; echo x > was_file/x; ln -s was_file was_folder; echo y > locked/c`,
    )
  );
  const damaged = picture(root.path);
  let partial = 0;
  for (let killAt = 1;; killAt += SLOW ? 1 : 4) {
    const finished = await inChild(bench, "revert", [[span]], killAt);
    const now = JSON.stringify(picture(root.path));
    if (now !== JSON.stringify(original) && now !== JSON.stringify(damaged)) partial++;
    // The second attempt, which begins by cleaning up, is sometimes killed as well.
    const second = finished ??
      (killAt % 3 === 0 ? await inChild(bench, "revert", [[span]], killAt / 3 + 3) : undefined);
    const undo = second ?? await snapshots.revert([span]);
    assert.deepEqual(picture(root.path), original, `killed at ${killAt}`);
    await snapshots.revert([undo.span]);
    assert.deepEqual(picture(root.path), damaged, `killed at ${killAt}`);
    if (finished) break;
  }
  assert.ok(partial >= (SLOW ? 5 : 2));
});

Deno.test("a take killed at any step leaves a store that works", async () => {
  for (let killAt = 1, finished; !finished; killAt++) {
    using bench = workbench({ a: "a", "b/c": "c" });
    const original = picture(bench.root.path);
    finished = await inChild(bench, "take", [], killAt);
    await bench.snapshots.revert([await bench.span(() => ["a", "b"].forEach(bench.remove))]);
    assert.deepEqual(picture(bench.root.path), original);
  }
});

Deno.test("processes that take and prune at once agree and lose nothing", async () => {
  using bench = workbench(Object.fromEntries(Array.from({ length: 200 }, (_, n) => [`d${n % 9}/f${n}`, `${n}`])));
  const original = picture(bench.root.path);
  let taking = true;
  const takes = Promise.all([1, 2, 3].map(() => inChild(bench, "take", []))).finally(() => taking = false);
  for (let day = 0; taking; day++) await bench.open({ keep_days: 1e9 }).prune(Date.now() + day * 2 * 86_400_000);
  const ids = new Set((await takes).map(({ id }) => id));
  assert.equal(ids.size, 1);
  shell(bench.root.path, "rm -r d*");
  await bench.snapshots.revert([{ before: [...ids][0], after: (await bench.snapshots.take()).id }]);
  assert.deepEqual(picture(bench.root.path), original);
});
