/** A run as the API gives it. The compiler holds these schemas to what the handlers return. */
import * as z from "zod";
import { Card } from "../../protocol/approval.ts";
import { Audit, FileChange, RunStatus } from "../../protocol/events.ts";
import { Grant } from "../../protocol/grant.ts";
import { Plan } from "../../protocol/plan.ts";
import { resultOf } from "../../protocol/run_result.ts";
import { openApprovals } from "../../protocol/run_view.ts";
import { familyOf, isActive, viewRun } from "../../service/queries.ts";
import type { Service } from "../../service/service.ts";

export const Files = z.array(FileChange);

export const RunSummary = z.object({
  id: z.string(),
  status: RunStatus,
  task: z.string(),
  answer: z.string().nullable(),
  error: z.string().nullable(),
  audit: Audit,
  cost_usd: z.number(),
  model_calls: z.number(),
  files: Files,
  workspace: z.string(),
  project: z.string().nullable(),
  user: z.string(),
  created_at: z.string(),
  parent: z.object({ run: z.string(), node: z.string() }).nullable().describe("Where this run was forked from."),
  undone: z.boolean(),
});

export const Run = RunSummary.extend({
  nodes: z.array(z.object({
    id: z.string(),
    status: z.enum(["pending", "running", "waiting", "done", "failed", "skipped"]),
    output: z.string(),
    error: z.string().optional(),
  })),
  waiting_for: z.array(z.object({ id: z.string(), node: z.string().optional(), card: Card }))
    .describe("The cards that can be answered."),
  active: z.boolean().describe("It is queued or being worked on, so more will happen without your doing."),
  plan: Plan.nullable(),
  grant: Grant.nullable().describe("The most that the plan may do once it is approved."),
  family: z.array(RunSummary).describe("The first run and all its forks, oldest first."),
});

export async function describeRun(service: Service, id: string): Promise<z.infer<typeof Run>> {
  // Asked first, so that a run which is not active is never shown as it was before it stopped.
  const active = await isActive(service, id);
  const view = viewRun(service, id);
  return {
    ...resultOf(view),
    waiting_for: openApprovals(view),
    active,
    plan: view.planned?.plan ?? null,
    grant: view.planned?.grant ?? null,
    family: familyOf(service, view),
  };
}
