/** Measuring how many tasks of a file get done. */
export { evaluate, type Evaluation } from "../evals/evaluate.ts";
export { readResults, type TaskResult } from "../evals/results.ts";
export { compare, type Score, scoreOf } from "../evals/statistics.ts";
export { parseTasks } from "../evals/tasks.ts";
