/** A run as `--json` and the API give it. */
import type { RunResult, RunSummary } from "./run_result_schema.ts";
import { type RunView, titleOf } from "./run_view.ts";
import { clip } from "../base/text.ts";

export type { RunSummary };

const TASK_CHARS = 500;

export function summaryOf(view: RunView): RunSummary {
  return {
    id: view.id,
    status: view.status,
    task: clip(titleOf(view), TASK_CHARS),
    answer: view.stop?.answer ?? null,
    error: view.stop?.error ?? null,
    audit: view.audit ?? { verdict: "skipped", by: "none", findings: [] },
    cost_usd: roundUsd(view.costUsd),
    model_calls: view.modelCalls,
    files: view.files,
    workspace: view.workspace,
    project: view.project ?? null,
    user: view.user,
    created_at: new Date(view.createdAt).toISOString(),
    parent: view.parent ?? null,
    undone: view.undone,
  };
}

export function resultOf(view: RunView): RunResult {
  return {
    ...summaryOf(view),
    nodes: [...view.nodes].map(([id, { status, output, error }]) => ({ id, status, output, error })),
    waiting_for: [...view.approvals.values()],
  };
}

/** Drops the noise that sums of floating-point numbers gather. */
export function roundUsd(usd: number): number {
  return Math.round(usd * 1e9) / 1e9;
}
