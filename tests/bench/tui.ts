/**
 * How long a key takes to show in the built product, and how its memory moves, with 10,000 stored runs and a plan of 200
 * shell nodes, one of which prints 50,000 lines. A time runs from telling tmux to send the key until tmux's screen shows
 * its effect. The arguments, if any, are the number of lines and how often the dashboard runs the plan.
 */
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { openService } from "../../src/service/service.ts";
import { newId } from "../../src/store/runs.ts";
import { DIST, eventually, installation, shell } from "../support/agentcore.ts";
import { openTerminal } from "../support/tmux.ts";

const [RUNS, NODES, BATCH_LINES] = [10_000, 200, 500];
const BETWEEN_KEYS_MS = 60;
const [lines = 50_000, rounds = 10] = Deno.args.map(Number);

using it = installation();
await storeRuns();
const printer = `for i in $(seq 0 ${
  lines / BATCH_LINES - 1
}); do seq -f 'line %g of the noisy tool, padded to a usual length' \
  $((i * ${BATCH_LINES} + 1)) $(((i + 1) * ${BATCH_LINES})); sleep 0.08; done`;
const links = Array.from(
  { length: NODES - 1 },
  (_, n) => shell(`step${n}`, `echo ${n}`, { needs: n ? [`step${n - 1}`] : [] }),
);
const plan = it.plan([...links, shell("noisy", printer)], { goal: "The benchmark" });

await using terminal = await openTerminal(it, { width: 160, height: 50 });
const control = connect(terminal.socket);
// The bundle is started by a script that, at a signal, collects the garbage and says how much memory is left in use.
it.user.write(
  "main.js",
  `Deno.writeTextFileSync("${it.user.join("pid")}", String(Deno.pid));
  process.on("SIGUSR2", () => {
    const { rss } = Deno.memoryUsage();
    gc();
    const [heapMb, residentMb] = [Deno.memoryUsage().heapUsed, rss].map((bytes) => Math.round(bytes / 2 ** 20));
    Deno.writeTextFileSync("${it.user.join("memory")}", heapMb + "/" + residentMb);
  });
  await import("${join(DIST, "start.js")}");`,
);
const launch = (args) =>
  terminal.run(
    `${Deno.execPath()} run -A --quiet --no-config --v8-flags=--expose-gc ${it.user.join("main.js")} ${args}`,
  );

await launch(`run --plan ${plan} --yes`);
await terminal.sees("noisy tool");
const liveMemory = [];
report(
  "live view, typing while it works",
  await timeKeys(async (n) => {
    // Once for each fifth of the lines, but not at the end, when the process may be gone.
    const printed = Number(/noisy │ line (\d+)/.exec(await control.command("capture-pane -p"))?.[1]);
    if (printed >= liveMemory.length * lines / 5 && printed < lines * 0.9) liveMemory.push(await memoryMb());
    return n % 30 === 29 ? ["C-u", "Type to steer"] : ["x", `› ${"x".repeat(n % 30 + 1)}`];
  }, { until: "✓ done ·" }),
);
console.log(`  heap/resident as the lines come: ${liveMemory.join(", ")} MB`);
await terminal.sees("exit 0");

const opening = performance.now();
await launch("");
await terminal.sees("1 of 10,001");
console.log(`dashboard opens in ${Math.round(performance.now() - opening)} ms, with ${await memoryMb()} MB`);

const other = it.start(["run", "--plan", plan, "--yes"]);
await terminal.sees("2 of 10,002");
report("board, while another process works", await timeKeys((n) => ["j", ` ${n + 3} of 10,002`], { count: 80 }));
await other.finished;

await terminal.press("/");
const query = "region 99";
report(
  "search",
  await timeKeys((n) => {
    const typed = n % (query.length + 1);
    return typed === query.length
      ? ["C-u", "Words of"]
      : [query[typed].replace(" ", "Space"), `/ ${query.slice(0, typed + 1).trim()}`];
  }, { count: 40 }),
);
await terminal.press("Escape");

const [times, memory] = [[], []];
for (let round = 0; round < rounds; round++) {
  await it.run("run", "--plan", plan);
  await terminal.sees("waiting 1");
  await terminal.press("g", "Enter");
  await terminal.sees("y run it");
  await terminal.press("y");
  await terminal.sees("[Graph]");
  await terminal.press("G");
  times.push(
    ...await timeKeys((n) => n % 2 ? ["j", "─ 200 of 200 ─"] : ["k", "─ 199 of 200 ─"], { until: "✓ deliver" }),
  );
  memory.push(await memoryMb());
  await terminal.press("q");
}
report("graph, while the dashboard works", times);
console.log(`  heap/resident after each of ${rounds} such runs: ${memory.join(", ")} MB`);
await terminal.press("q");
await control.close();

/** Copies of a real run's journal, each with a task of its own. */
async function storeRuns() {
  const { id } = await it.json("run", "6*7");
  using service = await openService(it.environment);
  const { runs, journal } = service.store;
  const [first, ...rest] = (await journal.readOriginals(id)).map(({ original }) => ({ event: original }));
  for (let n = 1; n < RUNS; n++) {
    const copy = newId();
    const request = { ...first.event.request, task: `Total the sales of region ${n} and comment on what stands out` };
    await runs.create(copy, [{ event: { ...first.event, request, family: copy } }, ...rest]);
    runs.release(copy);
  }
}

/** `step` gives the nth key, and a text that only its effect shows. */
async function timeKeys(step, { count = Infinity, until }) {
  const times = [];
  for (let n = 0; n < count; n++) {
    const [key, effect] = await step(n);
    const start = performance.now();
    await control.command(`send-keys ${key}`);
    for (let screen = ""; !screen.includes(effect);) {
      const changed = control.nextOutput();
      screen = await control.command("capture-pane -p");
      if (until && screen.includes(until)) return times;
      if (!screen.includes(effect)) await changed;
    }
    times.push(performance.now() - start);
    await new Promise((resolve) => setTimeout(resolve, BETWEEN_KEYS_MS));
  }
  return times;
}

/** tmux's control mode, which costs no process for each look at the screen. */
function connect(socket) {
  const args = ["-u", "-S", socket, "-C", "attach", "-f", "ignore-size"];
  const child = new Deno.Command("tmux", { args, stdin: "piped", stdout: "piped" }).spawn();
  const writer = child.stdin.getWriter();
  const waiting = [];
  let output = Promise.withResolvers();
  let reply = [];
  createInterface({ input: Readable.fromWeb(child.stdout) }).on("line", (line) => {
    if (line.startsWith("%begin")) reply = [];
    else if (/^%end \d+ \d+ 1$/.test(line)) waiting.shift()(reply.join("\n"));
    else if (!line.startsWith("%output")) reply.push(line);
    else output.resolve(), output = Promise.withResolvers();
  });
  return {
    nextOutput: () => output.promise,
    command: (text) =>
      new Promise((resolve) => (waiting.push(resolve), writer.write(new TextEncoder().encode(`${text}\n`)))),
    close: () => writer.close(),
  };
}

/** The heap that is in use, and the resident size. */
function memoryMb() {
  it.user.write("memory", "");
  Deno.kill(Number(it.user.read("pid")), "SIGUSR2");
  return eventually(() => it.user.read("memory"));
}

function report(name, times) {
  const at = (part) => Math.round(times.toSorted((a, b) => a - b)[Math.floor((times.length - 1) * part)]);
  console.log(`${name.padEnd(36)} ${times.length} keys: median ${at(0.5)} ms, p95 ${at(0.95)} ms, worst ${at(1)} ms`);
}
