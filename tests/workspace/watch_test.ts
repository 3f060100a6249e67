import * as fc from "fast-check";
import assert from "node:assert/strict";
import { SLOW, slow } from "../support/needs.ts";
import { shell, workbench } from "./support.ts";

const place = fc.constantFrom("a", "b", "a/a", "a/b", "b/a", "a/a/a", "many/a", "node_modules/a");
const command = fc.tuple(fc.nat(9), place, place, fc.nat(999)).map(([kind, x, y, text]) =>
  [
    `mkdir -p ${x}; echo ${text} > ${x}/f`,
    `mkdir -p ${x}/deep/er; echo ${text} > ${x}/deep/er/f`,
    `echo ${text} >> ${x}/f`,
    `rm -r ${x}`,
    `rm -r ${x}; mkdir ${x}`,
    `mv ${x} ${y}`,
    `mv ${x} swap; mv ${y} ${x}; mv swap ${y}`,
    `chmod 7${text % 8}0 ${x} ${x}/f`,
    `ln -f ${x}/f ${y}/f`,
    `rm ${x}/f; ln -s ${text} ${x}/f`,
  ][kind]
);

slow()("a snapshot that follows changes equals one that looks at everything", async () => {
  // Only a workspace with enough names is watched.
  using bench = workbench(Object.fromEntries(Array.from({ length: 60 }, (_, n) => [`f${n}`, ""])));
  const rounds = await fc.sample(fc.array(command, { maxLength: 4 }), { seed: 3, numRuns: SLOW ? 150 : 25 });
  const unwatched = bench.open();
  for (const commands of rounds) {
    shell(bench.root.path, `set +e; exec 2>/dev/null; ${commands.join("\n")}\ntrue`);
    assert.equal((await bench.snapshots.take({ watch: true })).id, (await unwatched.take()).id, commands.join("; "));
  }
});

Deno.test("a watched snapshot reads only the folders that changed", { ignore: Deno.build.os !== "linux" }, async () => {
  using bench = workbench(Object.fromEntries(Array.from({ length: 900 }, (_, n) => [`d${n % 30}/f${n}`, ""])));
  for (const _ of [1, 2]) await bench.snapshots.take({ watch: true });
  bench.root.write("d3/new", "new");
  const [real, looked] = [Deno.lstatSync, []];
  Deno.lstatSync = (path) => (looked.push(path), real(path));
  await bench.snapshots.take({ watch: true }).finally(() => Deno.lstatSync = real);
  assert.deepEqual(new Set(looked.flatMap((path) => /\/(d\d+)\/./.exec(path)?.[1] ?? [])), new Set(["d3"]));
});
