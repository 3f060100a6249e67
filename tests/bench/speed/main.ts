/** `deno task bench [NAME...] [--rounds N]`: prints the table of docs/speed.md, or the rows that are named. */
import { parseArgs } from "node:util";
import { installPeers } from "./peers.ts";
import { Stage } from "./stage.ts";
import { type Target, TARGETS } from "./targets.ts";
import { type Figures, median, type Trial } from "./trials.ts";

/** They fill every contender's caches, and are not counted. */
const WARM_UP_ROUNDS = 2;

const { positionals: names, values } = parseArgs({
  args: Deno.args,
  allowPositionals: true,
  options: { rounds: { type: "string", default: "11" }, offline: { type: "boolean" } },
});
const rounds = Number(values.rounds);
const known = new Set(TARGETS.map(({ name }) => name));
if (!names.every((name) => known.has(name)) || !(Number.isInteger(rounds) && rounds > 0)) {
  console.error(`Usage: deno task bench [${[...known].join("] [")}] [--rounds N]`);
  Deno.exit(2);
}

if (values.offline) {
  const targets = TARGETS.filter(({ name }) => names.length === 0 || names.includes(name));
  print(targets, await measure(targets));
} else {
  await installPeers();
  Deno.exit(await restartOffline());
}

/** Peers contact their makers, so all is run in a network namespace that has only loopback. */
async function restartOffline(): Promise<number> {
  const script = [Deno.execPath(), "run", "-A", import.meta.filename!, "--offline", ...Deno.args];
  const args = ["--dev-bind", "/", "/", "--unshare-net", "--die-with-parent", ...script];
  return (await new Deno.Command("bwrap", { args }).spawn().status).code;
}

/** Each round runs each trial once, so that a busy moment falls on all alike. */
async function measure(targets: Target[]): Promise<Map<Trial, Figures[]>> {
  if (Deno.networkInterfaces().some(({ name }) => name !== "lo")) throw new Error("There is a network here.");
  await using stage = await Stage.open();
  const samples = new Map(
    targets.flatMap(({ ours, theirs }) => [ours, theirs]).map((trial) => [trial, [] as Figures[]]),
  );
  for (let round = 1 - WARM_UP_ROUNDS; round <= rounds; round++) {
    console.error(round > 0 ? `Round ${round} of ${rounds}` : "Warming up");
    for (const [trial, taken] of round % 2 ? samples : [...samples].reverse()) {
      const figures = await trial(stage);
      if (round > 0) taken.push(figures);
    }
  }
  return samples;
}

function print(targets: Target[], samples: Map<Trial, Figures[]>): void {
  const rows = targets.map(({ title, unit, ours, peer, theirs, most }) => {
    const figureOf = (trial: Trial): number => median(samples.get(trial)!.map((figures) => figures[unit]!));
    const shown = (trial: Trial): string => `${rounded(figureOf(trial))} ${unit}`;
    const ratio = figureOf(ours) / figureOf(theirs);
    return [
      title,
      shown(ours),
      peer,
      shown(theirs),
      ratio.toFixed(2),
      most.toFixed(2),
      ratio <= most ? "yes" : "**no**",
    ];
  });
  const head = ["Measure", "agentcore", "Beside", "Its figure", "Ratio", "At most", "Holds"];
  for (const cells of [head, head.map(() => "---"), ...rows]) console.log(`| ${cells.join(" | ")} |`);
}

function rounded(figure: number): string {
  return figure.toLocaleString("en-US", figure < 100 ? { maximumSignificantDigits: 3 } : { maximumFractionDigits: 0 });
}
