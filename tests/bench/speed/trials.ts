/** What is measured. A trial checks that the work was really done, and gives named figures. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { type Agent, runAgentcore } from "./agents.ts";
import { ANSWER } from "./model.ts";
import { PEERS_FOLDER } from "./peers.ts";
import type { Stage } from "./stage.ts";
import { STORED_RUNS, storedHome } from "./stored_runs.ts";
import { peakTreeMiB } from "./tree_memory.ts";

export type Figures = Record<string, number>;
export type Trial = (stage: Stage) => Promise<Figures>;

const TASK = "Check that the notes are in order";
/** Within agentcore's default limit of model calls. */
const SHELL_STEPS = 15;

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[sorted.length >> 1]! + sorted[(sorted.length - 1) >> 1]!) / 2;
}

export function oneReply(agent: Agent): Trial {
  return async (stage) => {
    const turns = stage.model.expect([]);
    const { startedMs, out } = await agent.ask(stage, TASK);
    assert.equal(out.trim(), ANSWER);
    assert.equal(turns.length, 1);
    return { ms: turns[0]!.arrivedMs - startedMs, bytes: turns[0]!.bytes };
  };
}

export function memoryOfOneReply(agent: Agent): Trial {
  return async (stage) => ({ MiB: await peakTreeMiB(() => oneReply(agent)(stage)) });
}

/** A step lasts from the model's call to the next request. Only a shell that ran the command knows its output. */
export function shellSteps(agent: Agent, { length = SHELL_STEPS, latencyMs = 0 } = {}): Trial {
  return async (stage) => {
    const calls = Array.from({ length }, (_, n) => agent.shell(`echo step-$((${n} + 1000))`));
    const turns = stage.model.expect(calls, latencyMs);
    await agent.ask(stage, TASK);
    assert.equal(turns.length, length + 1);
    const steps = turns.slice(1).map(({ arrivedMs, last }, n) => {
      assert.match(last, new RegExp(`step-${n + 1000}`));
      return arrivedMs - turns[n]!.answeredMs;
    });
    return { ms: median(steps) };
  };
}

/** Both chains are timed from the start of the first node to the end of the last, in a new process. */
export function ourChain(length: number): Trial {
  const nodes = Array.from({ length }, (_, n) => ({
    id: `n${n + 1}`,
    tool: "calculate",
    args: { expression: n === 0 ? "0 + 1" : `{{n${n}}} + 1` },
  }));
  return async (stage) => {
    const plan = stage.write("chain.json", JSON.stringify({ goal: "Count", nodes }));
    assert.equal((await runAgentcore(stage, ["run", "--plan", plan])).out, `${length}\n`);
    const { out } = await runAgentcore(stage, ["logs", "last", "--json"]);
    const entries = (JSON.parse(out) as { at: number; node?: string }[]).filter(({ node }) => node);
    return { ms: (entries.at(-1)!.at - entries[0]!.at) / length };
  };
}

export function langGraphChain(length: number): Trial {
  return async (stage) => {
    const command = ["node", join(import.meta.dirname!, "langgraph_chain.cjs"), `${length}`, "../checkpoints.db"];
    const { out } = await stage.run("langgraph", command, { NODE_PATH: join(PEERS_FOLDER, "node_modules") });
    const { sum, tookMs } = JSON.parse(out);
    assert.equal(sum, length);
    return { ms: tookMs / length };
  };
}

let stored: Promise<string> | undefined;

/** The whole time of a command, in the home folder of `STORED_RUNS` runs. */
export function withHistory(command: string, expected: RegExp): Trial {
  return async (stage) => {
    const { tookMs, out } = await runAgentcore(stage, [command], await (stored ??= storedHome(stage)));
    assert.match(out, expected, `${command} does not show the ${STORED_RUNS} runs`);
    return { ms: tookMs };
  };
}

export function withoutHistory(command: string): Trial {
  return async (stage) => ({ ms: (await runAgentcore(stage, [command], join(stage.root, "no-runs"))).tookMs });
}
