import { roundUsd } from "../protocol/run_result.ts";
import type { TaskResult } from "./results.ts";

const Z_95 = 1.959964;

export interface Score {
  passed: number;
  total: number;
  /** The 95% Wilson interval of the share that passes. */
  interval: [number, number];
  delivered: number;
  /** Delivered as done, and wrong. */
  delivered_wrong: number;
  model_calls: number;
  tokens: number;
  cost_usd: number;
  seconds: number;
}

export interface Comparison {
  first: Score;
  second: Score;
  fixed: string[];
  broken: string[];
  /** How often chance alone would give so uneven a split of fixed and broken (exact McNemar test). */
  p_value: number;
}

export function scoreOf(results: TaskResult[]): Score {
  const sum = (key: "model_calls" | "tokens" | "cost_usd" | "seconds"): number =>
    results.reduce((total, result) => total + result[key], 0);
  const passed = results.filter((result) => result.passed).length;
  const delivered = results.filter(({ status }) => status === "done");
  return {
    passed,
    total: results.length,
    interval: wilson(passed, results.length),
    delivered: delivered.length,
    delivered_wrong: delivered.filter((result) => !result.passed).length,
    model_calls: sum("model_calls"),
    tokens: sum("tokens"),
    cost_usd: roundUsd(sum("cost_usd")),
    seconds: Math.round(sum("seconds") * 1000) / 1000,
  };
}

/** Only the tasks that both have count. */
export function compare(first: TaskResult[], second: TaskResult[]): Comparison {
  const earlier = new Map(first.map((result) => [result.id, result]));
  const shared = second.filter(({ id }) => earlier.has(id));
  const changed = shared.filter(({ id, passed }) => passed !== earlier.get(id)?.passed);
  const idsWhere = (outcome: boolean): string[] =>
    changed.filter(({ passed }) => passed === outcome).map(({ id }) => id);
  const [fixed, broken] = [idsWhere(true), idsWhere(false)];
  return {
    first: scoreOf(shared.flatMap(({ id }) => earlier.get(id) ?? [])),
    second: scoreOf(shared),
    fixed,
    broken,
    p_value: signTest(Math.min(fixed.length, broken.length), changed.length),
  };
}

function wilson(passed: number, total: number): [number, number] {
  if (total === 0) return [0, 1];
  const centre = passed + Z_95 ** 2 / 2;
  const spread = Z_95 * Math.sqrt(passed * (total - passed) / total + Z_95 ** 2 / 4);
  const bound = (count: number): number => Math.abs(Math.round(count / (total + Z_95 ** 2) * 1000) / 1000);
  return [bound(centre - spread), bound(centre + spread)];
}

/** Uses logarithms, because 2 to the power of a few thousand does not fit in a number. */
function signTest(fewer: number, total: number): number {
  let [tail, logChance] = [0, -total * Math.LN2];
  for (let k = 0; k <= fewer; k++) {
    tail += Math.exp(logChance);
    logChance += Math.log((total - k) / (k + 1));
  }
  return Math.min(1, 2 * tail);
}
