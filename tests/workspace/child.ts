/** Calls one method of the snapshots in a process of its own, which kills itself before its Nth change to the disk. */

import { openSnapshots } from "../../src/workspace/snapshots.ts";

const { options, method, args, killAt } = JSON.parse(Deno.args[0]);
let calls = 0;
for (const name of ["renameSync", "removeSync", "chmodSync"]) {
  const real = Deno[name];
  Deno[name] = (...given) => {
    if (++calls === killAt) Deno.kill(Deno.pid, "SIGKILL");
    return real(...given);
  };
}
console.log(JSON.stringify(await openSnapshots(options)[method](...args) ?? null));
