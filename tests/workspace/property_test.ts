import * as fc from "fast-check";
import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import { SLOW, slow } from "../support/needs.ts";
import { picture, workbench } from "./support.ts";

const name = fc.constantFrom("a", "b", "a b", 'é\n"', "-x\\", "__proto__");
const path = fc.array(name, { minLength: 1, maxLength: 3 }).map((names) => names.join("/"));
const kind = fc.constantFrom("file", "file", "overwrite", "folder", "link", "remove", "move", "mode");
const actions = (maxLength) =>
  fc.array(
    fc.record({ kind, path, other: path, bytes: fc.uint8Array({ maxLength: 6 }), mode: fc.nat(0o777) }),
    { maxLength, size: "max" },
  );

function lstat(absolute) {
  try {
    return Deno.lstatSync(absolute);
  } catch {
    return undefined;
  }
}

function clear(absolute) {
  if (lstat(absolute)) Deno.removeSync(absolute, { recursive: true });
}

function makeFolder(root, path) {
  if (path !== ".") makeFolder(root, dirname(path));
  if (lstat(join(root, path))?.isDirectory) return;
  clear(join(root, path));
  Deno.mkdirSync(join(root, path));
}

function act(root, { kind, path, other, bytes, mode }) {
  const absolute = join(root, path);
  try {
    makeFolder(root, dirname(path));
    if (["file", "link", "remove"].includes(kind)) clear(absolute);
    const info = lstat(absolute);
    if (kind === "file" || (kind === "overwrite" && info?.isFile)) Deno.writeFileSync(absolute, bytes);
    if (kind === "folder") makeFolder(root, path);
    if (kind === "link") Deno.symlinkSync(other, absolute);
    const top = join(root, other.split("/")[0] + "-moved");
    if (kind === "move" && info && !lstat(top) && !absolute.startsWith(top)) Deno.renameSync(absolute, top);
    if (kind === "mode" && info && !info.isSymlink) Deno.chmodSync(absolute, mode | (info.isFile ? 0o400 : 0o500));
  } catch (error) {
    if (!(error instanceof Deno.errors.PermissionDenied)) throw error; // A read-only place stops a run, too.
  }
}

slow()("undo restores every byte and mode, and so does undoing the undo", async () => {
  const damage = fc.array(actions(8), { minLength: 1, maxLength: 3 });
  await fc.assert(
    fc.asyncProperty(actions(25), damage, async (tree, rounds) => {
      using bench = workbench();
      const { root, snapshots } = bench;
      for (const action of tree) act(root.path, action);
      const original = picture(root.path);
      const spans = [];
      for (const round of rounds) spans.push(await bench.span(() => round.forEach((action) => act(root.path, action))));
      const damaged = picture(root.path);

      const differing = Object.keys({ ...original, ...damaged }).filter((path) => original[path] !== damaged[path]);
      assert.deepEqual(new Set((await snapshots.changes(spans)).map(({ path }) => path)), new Set(differing));

      const undo = await snapshots.revert(spans);
      assert.deepEqual(picture(root.path), original);
      const span = { before: spans.at(-1).after, after: spans[0].before };
      assert.deepEqual(undo, { span, unrestorable: [], unsure: [] });
      assert.deepEqual(await snapshots.changes([...spans, undo.span]), []);
      await snapshots.revert([undo.span]);
      assert.deepEqual(picture(root.path), damaged);
    }),
    { seed: 1, numRuns: SLOW ? 60 : 10 },
  );
});

slow()("whatever the user did meanwhile, an undo refuses cleanly or can be taken back", async () => {
  await fc.assert(
    fc.asyncProperty(actions(15), fc.array(actions(4), { minLength: 4, maxLength: 4 }), async (tree, turns) => {
      using bench = workbench();
      const { root, snapshots } = bench;
      const play = (list) => list.forEach((action) => act(root.path, action));
      play(tree);
      const spans = [await bench.span(() => play(turns[0]))];
      play(turns[1]);
      spans.push(await bench.span(() => play(turns[2])));
      play(turns[3]);
      const latest = picture(root.path);
      const undo = await snapshots.revert(spans).catch((error) => {
        assert.equal(error.name, "ConflictError");
        assert.deepEqual(picture(root.path), latest);
        return snapshots.revert(spans, { force: true });
      });
      await snapshots.revert([undo.span]);
      assert.deepEqual(picture(root.path), latest);
    }),
    { seed: 2, numRuns: SLOW ? 50 : 10 },
  );
});
