/** What a list of runs shows beside each summary, and which jobs wait for a person. */
import * as z from "zod";
import { listRuns } from "../lifecycle/queries.ts";
import { describeCard } from "../protocol/describe_card.ts";
import { RunSummary } from "../protocol/run_result_schema.ts";
import { cardsOf, withoutForkNote } from "../protocol/run_view.ts";
import { findJob, visibleJobs } from "../schedule/access.ts";
import { proposalId } from "../schedule/add/proposal.ts";
import { type JobSummary, summaryOfJob } from "../schedule/summaries.ts";
import type { RunFilter } from "../store/runs.ts";
import type { Service } from "./service.ts";

export const JobOfRun = z.object({
  id: z.string(),
  name: z.string().nullable().describe("Null once the job is removed."),
  is_plan: z.boolean().describe("The run only holds the job's plan, which is approved with the job."),
}).nullable();
export type JobOfRun = z.infer<typeof JobOfRun>;

export const DetailedRun = RunSummary.extend({
  job: JobOfRun,
  asks: z.array(z.string()).describe("The titles of the cards that wait for an answer."),
});
export type DetailedRun = z.infer<typeof DetailedRun>;

/** `id` must be a run that the user may see. */
export function jobOfRun(service: Service, id: string, jobs = visibleJobs(service)): JobOfRun {
  const found = service.store.runs.jobOf(id);
  if (!found) return null;
  return { id: found.job, name: jobs.find(({ id }) => id === found.job)?.name ?? null, is_plan: found.isPlan };
}

/** The filter's `job` is a name or an id. */
export function listRunsInDetail(service: Service, filter: RunFilter): DetailedRun[] {
  const jobs = visibleJobs(service);
  return listRuns(service, { ...filter, job: filter.job && findJob(service, filter.job).id }).map((run) => {
    // A run that a terminal owns is still "running" while it shows a card.
    const view = ["planned", "waiting", "running"].includes(run.status) && service.store.runs.view(run.id);
    return {
      ...run,
      // The summary of a fork that an earlier version stored still has the note.
      task: withoutForkNote(run.task),
      job: jobOfRun(service, run.id, jobs),
      asks: view ? cardsOf(view).map((approval) => describeCard(approval, view).title) : [],
    };
  });
}

/** Drafts, and jobs with a change that waits for approval. */
export function jobsToApprove(service: Service): JobSummary[] {
  return visibleJobs(service).filter((job) => proposalId(job))
    .map((job) => summaryOfJob(service, job));
}
