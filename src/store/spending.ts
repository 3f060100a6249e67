import { roundUsd } from "../protocol/run_result.ts";
import { dayOf } from "../base/time.ts";
import type { Database } from "./database.ts";

/** The key of a job's run is `job/ID/…`, and a child is charged to the job of its parent. A removed job has only its id. */
const JOB = `coalesce((
  WITH RECURSIVE line (key, parent) AS (
    SELECT key, delegator FROM runs WHERE id = charges.run_id UNION SELECT charges.job_key, NULL
    UNION SELECT runs.key, runs.delegator FROM runs JOIN line ON runs.id = line.parent
  ), ids (id) AS (SELECT substr(key, 5, instr(substr(key, 5), '/') - 1) FROM line WHERE key GLOB 'job/*')
  SELECT coalesce(jobs.name, ids.id || ' (removed)') FROM ids LEFT JOIN jobs USING (id)
), '')`;
const COLUMNS = { day: "day", model: "model", project: "project", stage: "stage", run: "run_id", job: JOB };
export type Grouping = keyof typeof COLUMNS;

export interface SpendingRow {
  /** The day, model, project, stage, run or job. */
  key: string;
  usd: number;
  calls: number;
  input_tokens: number;
  cached_tokens: number;
  output_tokens: number;
  /** Part of the amount is an estimate, which errs on the high side. */
  estimated: boolean;
}

export interface SpendingQuery {
  by: Grouping;
  sinceMs?: number;
  /** Only this user's. */
  user?: string;
  model?: string;
}

/** Days are sorted by date. Every other grouping has the most expensive row first. */
export function spending(database: Database, { by, sinceMs, user, model }: SpendingQuery): SpendingRow[] {
  const wholeDays = sinceMs === undefined || dayOf(sinceMs) !== dayOf(sinceMs - 1);
  const [source, since] = wholeDays && by !== "run" && by !== "job"
    ? ["daily_charges WHERE day >= ?1", sinceMs === undefined ? "" : dayOf(sinceMs)]
    : ["charges WHERE at >= ?1", sinceMs ?? 0];
  return database.all<SpendingRow>(
    `SELECT ${COLUMNS[by]} AS key, total(usd) AS usd, sum(calls) AS calls, sum(input) AS input_tokens,
            sum(cached) AS cached_tokens, sum(output) AS output_tokens, max(estimated > 0 AND usd > 0) AS estimated
     FROM ${source} AND user_id = coalesce(?2, user_id) AND model = coalesce(?3, model)
     GROUP BY 1 ORDER BY ${by === "day" ? "1" : "2 DESC, 1"}`,
    since,
    user ?? null,
    model ?? null,
  ).map((row) => ({ ...row, usd: roundUsd(row.usd), estimated: Boolean(row.estimated) }));
}
