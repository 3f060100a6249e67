/** A scheduled job as the API gives it. */
import * as z from "zod";
import { Grant } from "../../protocol/grant.ts";
import { Plan } from "../../protocol/plan.ts";
import type { Proposal } from "../../service/jobs/jobs.ts";
import { RunSummary } from "./run_schemas.ts";

export const Notify = z.enum(["always", "failure", "change"]);

export const HistoryRow = z.object({
  job: z.string(),
  job_id: z.string(),
  tz: z.string(),
  outcome: z.enum(["run", "missed", "skipped"]),
  slot: z.string(),
  first_slot: z.string(),
  slots: z.number(),
  reason: z.string().nullable(),
  run: z.string().nullable(),
  status: RunSummary.shape.status.nullable(),
  changed: z.boolean().nullable(),
  cost_usd: z.number(),
  notices: z.array(
    z.object({ text: z.string(), state: z.string(), error: z.string().optional(), printed: z.boolean() }),
  ),
});

export const Job = z.object({
  id: z.string(),
  name: z.string(),
  user: z.string(),
  task: z.string(),
  status: z.enum(["draft", "active", "paused", "finished"]),
  paused_because: z.string().nullable(),
  when: z.string(),
  schedule: z.string(),
  tz: z.string(),
  next_at: z.string().nullable(),
  catch_up_seconds: z.number(),
  notify: Notify,
  workspace: z.string(),
  plan_run: z.string().nullable(),
  repair_offered: z.boolean(),
  last_firing: HistoryRow.nullable(),
});

export const ProposedJob = Job.extend({
  proposal: z.string().describe("Give this to approve the plan."),
  plan: Plan.optional(),
  grant: Grant.optional(),
  budget_usd: z.number().optional(),
  slots: z.array(z.string()).describe("The coming slots."),
  max_monthly_usd: z.number(),
});

export function describeProposal({ job, view, slots, maxMonthlyUsd }: Proposal): z.infer<typeof ProposedJob> {
  const { plan, grant, budget } = view.planned ?? {};
  return { ...job, proposal: view.id, plan, grant, budget_usd: budget, slots, max_monthly_usd: maxMonthlyUsd };
}
