/**
 * How a real model routes 100 model-labelled tasks. It asks as a run's first stage does, and does none of the work.
 *
 *   deno run -A tests/bench/routing.ts ollama/qwen3.5:4b [HOW_MANY]
 */
import { askClassifier } from "../../src/pipeline/classify/classify.ts";
import { Run } from "../../src/run/run.ts";
import { stepsInMemory } from "../../src/run/steps_in_memory.ts";
import { inProcess } from "../support/service.ts";

const [model, limit = "100"] = Deno.args;
if (!model) throw new Error("Name the model, such as ollama/qwen3.5:4b");
const all = Deno.readTextFileSync(new URL("routing_tasks.jsonl", import.meta.url)).trim().split("\n").map(JSON.parse);
const tasks = all.filter((_, index) => index % Math.ceil(all.length / Number(limit)) === 0);

const providers = Object.entries(Deno.env.toObject()).filter(([name]) => /^(OLLAMA|OPENAI|ANTHROPIC)_/.test(name));
using site = await inProcess({ env: { OLLAMA_HOST: "127.0.0.1", ...Object.fromEntries(providers) } });

const routed = [];
for (const labelled of tasks) {
  const planned = await site.start(labelled.task, { model, mode: "direct", dryRun: true, audit: false });
  if (planned.error) throw new Error(planned.error);
  const steps = stepsInMemory(await site.entries(planned, "run.started"));
  const run = new Run(site.service, steps, { signal: new AbortController().signal, attended: false });
  const judged = await askClassifier(run, labelled.task);
  routed.push({ labelled, judged });
  if (judged?.hard !== labelled.hard || judged.mode !== labelled.mode) {
    console.log(`${judged ? `${judged.mode}, ${judged.hard ? "hard" : "easy"}` : "no answer"}: ${labelled.task}`);
  }
}

function report(what, among, holds) {
  const some = routed.filter(({ labelled }) => among(labelled));
  console.log(`${what}: ${some.filter(({ judged }) => holds(judged)).length} of ${some.length}`);
}
console.log(`\n${model}`);
report("Easy tasks kept on the cheap model", ({ hard }) => !hard, (judged) => !judged?.hard);
report("Hard tasks sent to the worker", ({ hard }) => hard, (judged) => judged?.hard);
report("Direct tasks not planned", ({ mode }) => mode === "direct", (judged) => judged?.mode !== "deep");
report("Deep tasks planned", ({ mode }) => mode === "deep", (judged) => judged?.mode === "deep");
report("No readable answer", () => true, (judged) => !judged);
