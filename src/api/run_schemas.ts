/** A run as the API gives it. The compiler holds these schemas to what the handlers return. */
import * as z from "zod";
import { FileChange } from "../protocol/events.ts";
import { Grant } from "../protocol/grant.ts";
import { Plan } from "../protocol/plan.ts";
import { resultOf } from "../protocol/run_result.ts";
import { RunResult, RunSummary } from "../protocol/run_result_schema.ts";
import { openApprovals } from "../protocol/run_view.ts";
import { familyOf, isActive, viewRun } from "../service/history.ts";
import { JobOfRun, jobOfRun } from "../service/overview.ts";
import type { Service } from "../service/service.ts";

export const Files = z.array(FileChange);

export const Run = RunResult.extend({
  active: z.boolean().describe("It is queued or being worked on, so more will happen without your doing."),
  plan: Plan.nullable(),
  grant: Grant.nullable().describe("The most that the plan may do once it is approved."),
  job: JobOfRun,
  after: z.string().nullable().describe("The run that this one follows up."),
  updated_at: z.string().describe("When its latest event happened."),
  family: z.array(RunSummary).describe("The first run and all its forks, oldest first."),
});

export function describeRun(service: Service, id: string): z.infer<typeof Run> {
  // This is read before the view. Otherwise a run could be shown as not active, but with its state from before.
  const active = isActive(service, id);
  const view = viewRun(service, id);
  return {
    ...resultOf(view),
    waiting_for: openApprovals(view),
    active,
    plan: view.planned?.plan ?? null,
    grant: view.planned?.grant ?? null,
    job: jobOfRun(service, id),
    after: view.request.after ?? null,
    updated_at: new Date(view.updatedAt).toISOString(),
    family: familyOf(service, view),
  };
}
