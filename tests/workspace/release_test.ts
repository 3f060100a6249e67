import assert from "node:assert/strict";
import { hash } from "node:crypto";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { picture, shell, workbench } from "./support.ts";

/** What the first release stored for one run of `command`, in a workspace that `setup` had made. */
const FIXTURE = join(import.meta.dirname, "../fixtures/snapshots/1");

Deno.test("the release's snapshots can be shown, undone and redone, also after pruning", async () => {
  using bench = workbench({}, { keep_days: 1e6 });
  const { root, home, snapshots } = bench;
  const { setup, command, span } = JSON.parse(Deno.readTextFileSync(join(FIXTURE, "run.json")));
  const records = home.join("snapshots/workspaces", hash("sha256", root.path).slice(0, 32));
  cpSync(join(FIXTURE, "objects"), home.join("snapshots/objects"), { recursive: true });
  for (const name of ["taken", "cache"]) cpSync(join(FIXTURE, name), join(records, name), { recursive: true });
  shell(root.path, setup);
  const original = picture(root.path);
  shell(root.path, command);
  const changed = picture(root.path);

  await snapshots.prune(Date.now());
  assert.match(await snapshots.patch([span]), /^-one\n\+changed$/m);
  const undo = await snapshots.revert([span]);
  assert.deepEqual([picture(root.path), undo.unrestorable], [original, []]);
  await snapshots.revert([undo.span]);
  assert.deepEqual(picture(root.path), changed);
});
