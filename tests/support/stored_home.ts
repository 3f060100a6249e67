/** Homes that released versions wrote, in tests/fixtures/homes. To add one: deno run -A tests/support/stored_home.ts N */
import { cpSync } from "node:fs";
import { join } from "node:path";
import { call, installation, PASS, write } from "./agentcore.ts";
import { fakeAnthropic } from "./fake_models.ts";

export const HOMES = join(import.meta.dirname, "../fixtures/homes");
export const SECRET = "made-up-secret-of-the-fixture";

async function record(name) {
  await using claude = fakeAnthropic([call("write_file", { path: "note.txt", content: "héllo\n" }), "Written.", PASS]);
  using site = installation({ servers: [claude], home: { ".env": `SHOP_TOKEN=${SECRET}\n` } });
  const sum = { id: "sum", tool: "calculate", args: { expression: "6 * 7" }, checks: [{ contains: "42" }] };
  const task = await site.json("run", "write note.txt", "--yes");
  const plan = await site.json("run", "--plan", site.plan([sum, write("keep", "sum.txt", "{{sum}}")]), "--yes");
  const fork = await site.json("rewind", plan.id, "keep", "--args", '{"path": "other.txt"}');
  await site.run("undo", fork.id);
  // The one folder that is there wherever the test runs. This plan only reads, and its secret is stored sealed.
  const count = { id: "count", tool: "regex_extract", args: { pattern: "fixture$", text: SECRET }, risk: "high" };
  const parked = await site.json("run", "--plan", site.plan([count]), "--workspace", "/usr");
  await site.json("schedule", "add", "0 9 29 2 *", "--plan", site.plan([sum]), "--name", "leap", "--yes");
  await site.json("schedule", "run", "leap");
  await site.json("memory", "add", "The boiler is serviced in March.");
  await site.json("users", "add", "guest", "--per-day", "1");
  await site.run("agent", "init", "counter");
  await site.start(["agent", "run", "counter", "--yes"], { stdin: "hello" }).finished;
  for (const name of ["counter/sandbox", ".staging"]) {
    Deno.removeSync(site.home.join("agents", name), { recursive: true });
  }

  const folder = join(HOMES, name);
  Deno.mkdirSync(folder, { recursive: true });
  await site.run("export", plan.id, join(folder, "trace.jsonl"));
  const commands = [
    ["runs"],
    ["cost", "--since", "2020-01-01", "--by", "model"],
    ["schedule", "history"],
    ["users", "list"],
    ["agent", "list"],
    ["memory", "search", "boiler"],
    ...[task, plan, fork, parked].map(({ id }) => ["show", id]),
    ["diff", task.id],
  ];
  const printed = [];
  for (const args of commands) printed.push({ args, json: JSON.parse((await site.run(...args, "--json")).out) });
  Deno.writeTextFileSync(join(folder, "printed.json"), `${JSON.stringify({ parked: parked.id, printed })}\n`);
  const kept = ["agentcore.db", "journal.key", "snapshots", "config.yaml", "agents"];
  for (const { name } of Deno.readDirSync(site.home.path)) {
    if (kept.includes(name)) cpSync(site.home.join(name), join(folder, "home", name), { recursive: true });
  }
}

if (import.meta.main) await record(Deno.args[0]);
