/** The CPU time of the built product for a job and for one of ten times the turns. The target is at most 15 times. */
import { installation, LAUNCHER } from "../support/agentcore.ts";
import { fakeOllama } from "../support/fake_models.ts";
import { isSummary, longJob } from "../support/long_job.ts";

const TURNS = Number(Deno.args[0] ?? 30);

async function measure(turns) {
  const { script } = longJob(turns);
  // Both jobs read the same file, so that only the number of turns differs.
  const { files } = longJob(10 * TURNS);
  await using ollama = fakeOllama(script, { models: [{ name: "large:70b", window: 131_072 }] });
  const home = { "config.yaml": "models: { cheap: { model: ollama/large:70b, context_window: 110000 } }" };
  using site = installation({ files, home, servers: [ollama], program: "bash" });
  const command = '"$0" run "Go through the ledger" --mode direct --no-audit --yes 2> /dev/null && times';
  const { code, out } = await site.run("-c", command, LAUNCHER);
  if (code !== 0) throw new Error(`The job of ${turns} turns ended with status ${code}`);
  const times = [...out.trim().split("\n").at(-1).matchAll(/(\d+)m([\d.]+)s/g)];
  const seconds = times.reduce((sum, [, minutes, seconds]) => sum + 60 * Number(minutes) + Number(seconds), 0);
  return { turns, seconds, compactions: ollama.requests.filter(isSummary).length };
}

// The first start fills the code cache.
await measure(2);
const [short, long] = [await measure(TURNS), await measure(10 * TURNS)];
for (const { turns, seconds, compactions } of [short, long]) {
  console.log(`${turns} turns: ${seconds.toFixed(2)} s of CPU, ${compactions} compactions`);
}
console.log(`ten times the turns take ${(long.seconds / short.seconds).toFixed(1)} times the CPU`);
