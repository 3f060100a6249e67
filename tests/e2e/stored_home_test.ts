import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { MIGRATIONS } from "../../src/store/migrations.ts";
import { testOn } from "../sandbox/fixture.ts";
import { installation } from "../support/agentcore.ts";
import { HOMES } from "../support/stored_home.ts";

const names = [...Deno.readDirSync(HOMES)].map(({ name }) => name);

/** A later version may print more, but must print all that was printed before. */
function narrowedTo(before, now) {
  if (typeof before !== "object" || before === null || typeof now !== "object" || now === null) return now;
  if (Array.isArray(now)) return now.map((item, index) => narrowedTo(before[index], item));
  return Object.fromEntries(Object.keys(before).map((key) => [key, narrowedTo(before[key], now[key])]));
}

Deno.test("a home is kept for the current format", () => assert.ok(names.includes(String(MIGRATIONS.length))));

for (const name of names) {
  Deno.test(`a home of format ${name} opens whole, its parked run goes on, and its traces replay`, async () => {
    using site = installation();
    cpSync(join(HOMES, name, "home"), site.home.path, { recursive: true });
    const { parked, printed } = JSON.parse(Deno.readTextFileSync(join(HOMES, name, "printed.json")));
    for (const { args, json } of printed) {
      assert.deepEqual(narrowedTo(json, JSON.parse((await site.run(...args, "--json")).out)), json, args.join(" "));
    }
    assert.match((await site.run("schedule", "list")).out, /leap/);
    const run = await site.json("approve", parked);
    assert.equal(run.status, "done");
    assert.match(run.answer, /fixture/);
    const traces = [...Deno.readDirSync(join(HOMES, name))].filter((file) => file.name.endsWith(".jsonl"));
    assert.ok(traces.length > 0);
    for (const trace of traces) {
      const { code, err } = await site.run("replay", join(HOMES, name, trace.name));
      assert.equal(code, 0, `${trace.name}: ${err}`);
    }
  });

  testOn.bubblewrap(`an agent of format ${name} is still approved, and has its state`, async () => {
    using site = installation();
    cpSync(join(HOMES, name, "home"), site.home.path, { recursive: true });
    const { out } = await site.start(["agent", "run", "counter"], { stdin: "again" }).finished;
    assert.equal(out, "You said: again (message 2)\n");
  });
}
