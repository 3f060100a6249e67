/** Scheduled jobs, and the notices that their runs send. */
import * as z from "zod";
import { DAY_MS } from "../base/time.ts";
import { Grant } from "../protocol/grant.ts";
import { Plan } from "../protocol/plan.ts";
import { jobsOf } from "../schedule/access.ts";
import type { Proposal } from "../schedule/add/proposal.ts";
import { JobSummary } from "../schedule/summaries.ts";
import type { Notice } from "../store/outbox.ts";
import type { Service } from "./service.ts";

export { advanceJobs } from "../schedule/job_runs/advance.ts";
export { JOB_VALUES } from "../schedule/job_runs/request.ts";
export { runJobHere, tick, tickedRecently } from "../schedule/tick.ts";
export { visibleJobs } from "../schedule/access.ts";
export { acceptJob, declineJob, proposalFor } from "../schedule/add/approval.ts";
export { showJob } from "../schedule/add/proposal.ts";
export { type JobRequest, planChange, planJob, type Proposed } from "../schedule/add/propose.ts";
export { readWindow } from "../schedule/add/validate.ts";
export * from "../schedule/commands.ts";
export * from "../schedule/summaries.ts";
export * from "../schedule/describe_job.ts";
export { nextSlots } from "../schedule/when/slots.ts";
export { inZone, readInstant, readWhen, readZone } from "../schedule/when/when.ts";
export { describeSlot, describeWhen } from "../schedule/when/describe_when.ts";
export type { Notice, Proposal };

export const JobTerms = JobSummary.extend({
  plan: Plan.optional(),
  grant: Grant.optional(),
  budget_usd: z.number().optional(),
  slots: z.array(z.string()).describe("The coming slots."),
  max_monthly_usd: z.number(),
});

export function termsOf({ job, view, slots, maxMonthlyUsd }: Omit<Proposal, "id">): z.infer<typeof JobTerms> {
  const { plan, grant, budget } = view?.planned ?? {};
  return { ...job, plan, grant, budget_usd: budget, slots, max_monthly_usd: maxMonthlyUsd };
}

/** The notices of all users that are still to be sent. Those older than `maxAgeDays` are given up first. */
export function pendingNotices({ store: { outbox } }: Service, maxAgeDays: number): Notice[] {
  outbox.expire(maxAgeDays * DAY_MS, `It could not be sent within ${maxAgeDays} days.`);
  return outbox.pending();
}

/** The jobs' notices that have reached nobody, with the latest reason. */
export function undeliveredNotices(service: Service): { count: number; error?: string } {
  return jobsOf(service).undelivered();
}

export function markNotice({ store }: Service, key: string, result: Parameters<typeof store.outbox.mark>[1]): void {
  store.outbox.mark(key, result);
}
