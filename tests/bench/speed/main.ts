/** `deno task bench`: prints the table of docs/speed.md, or the rows that are named. */
import { parseArgs } from "node:util";
import { installPeers, PEERS } from "./peers.ts";
import { Stage } from "./stage.ts";
import { type Samples, table } from "./table.ts";
import { type Target, TARGETS } from "./targets.ts";

/** They fill every contender's caches, and are not counted. */
const WARM_UP_ROUNDS = 2;

const { positionals: names, values } = parseArgs({
  args: Deno.args,
  allowPositionals: true,
  options: {
    rounds: { type: "string", default: "11" },
    without: { type: "string" },
    offline: { type: "boolean" },
  },
});
const rounds = Number(values.rounds);
const leftOut = values.without?.split(",") ?? [];
const known = new Set(TARGETS.map(({ name }) => name));
const isKnown = names.every((name) => known.has(name)) && leftOut.every((peer) => PEERS.includes(peer));
if (!isKnown || !(Number.isInteger(rounds) && rounds > 0)) {
  console.error(`Usage: deno task bench [${[...known].join("] [")}] [--without ${PEERS.join()}] [--rounds N]`);
  Deno.exit(2);
}

const targets = TARGETS
  .filter(({ name }) => names.length === 0 || names.includes(name))
  .map((target) => target.peer && leftOut.includes(target.peer) ? { ...target, theirs: undefined } : target);

if (values.offline) {
  console.log(table(targets, await measure(targets)));
} else {
  if (targets.some(({ peer, theirs }) => peer && theirs)) await installPeers();
  Deno.exit(await restartOffline());
}

/** Peers contact their makers, so all is run in a network namespace that has only loopback. */
async function restartOffline(): Promise<number> {
  const script = [Deno.execPath(), "run", "-A", import.meta.filename!, "--offline", ...Deno.args];
  const args = ["--dev-bind", "/", "/", "--unshare-net", "--die-with-parent", ...script];
  return (await new Deno.Command("bwrap", { args }).spawn().status).code;
}

/** Each round runs each trial once, so that a busy moment falls on all alike. */
async function measure(targets: Target[]): Promise<Samples> {
  if (Deno.networkInterfaces().some(({ name }) => name !== "lo")) throw new Error("There is a network here.");
  await using stage = await Stage.open();
  const trials = targets.flatMap(({ ours, theirs }) => theirs ? [ours, theirs] : [ours]);
  const samples: Samples = new Map(trials.map((trial) => [trial, []]));
  for (let round = 1 - WARM_UP_ROUNDS; round <= rounds; round++) {
    console.error(round > 0 ? `Round ${round} of ${rounds}` : "Warming up");
    for (const [trial, taken] of round % 2 ? samples : [...samples].reverse()) {
      const figures = await trial(stage);
      if (round > 0) taken.push(figures);
    }
  }
  return samples;
}
