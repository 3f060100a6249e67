/** Jobs and their history as `--json` and the API give them. Programs rely on these field names. */
import * as z from "zod";
import { RunStatus } from "../protocol/events.ts";
import type { Service } from "../run/run.ts";
import { jobsOf, whenOf } from "./access.ts";
import { folderOf } from "./folder.ts";
import { type HistoryEntry, isDraft, type Job, retriesLastRun, type SentNotice } from "./store.ts";
import { describeWhen } from "./when/describe_when.ts";

export const HistoryRow = z.object({
  job: z.string(),
  job_id: z.string(),
  tz: z.string(),
  outcome: z.enum(["run", "missed", "skipped"]),
  /** The row covers `slots` slots, from `first_slot` to `slot`. A job run that was started by hand covers none. */
  slot: z.string(),
  first_slot: z.string(),
  slots: z.number(),
  /** Why slots were not run, or what went wrong in the job run. */
  reason: z.string().nullable(),
  run: z.string().nullable(),
  status: RunStatus.nullable(),
  /** Known only for a job that notifies on change. */
  changed: z.boolean().nullable(),
  cost_usd: z.number(),
  notices: z.array(z.object({
    text: z.string(),
    state: z.string<SentNotice["state"]>(),
    error: z.string().optional(),
    printed: z.boolean(),
  })),
});
export type HistoryRow = z.infer<typeof HistoryRow>;

export const JobSummary = z.object({
  id: z.string(),
  name: z.string(),
  user: z.string(),
  task: z.string(),
  /** The text of a job that only sends one. Such a job has no plan, and its `workspace` is empty. */
  reminder: z.string().nullable(),
  /** A `draft` waits for its first approval. A `finished` job has no slot left. */
  status: z.enum(["draft", "active", "paused", "finished"]),
  paused_because: z.string().nullable(),
  /** The schedule as the user wrote it. */
  when: z.string(),
  /** The schedule in words. */
  schedule: z.string(),
  tz: z.string(),
  next_at: z.string().nullable(),
  catch_up_seconds: z.number(),
  notify: z.enum(["always", "failure", "change"]),
  workspace: z.string(),
  /** The run that holds the approved plan. */
  plan_run: z.string().nullable(),
  /** A job run was repaired, and `proposalFor` gives a plan to replace the pinned one. */
  repair_offered: z.boolean(),
  /** Job runs have failed since then because a site or a model is down, and the job backs off. */
  down_since: z.string().nullable(),
  /** How many of its notices have not reached the user. */
  undelivered: z.number(),
  last_firing: HistoryRow.nullable(),
});
export type JobSummary = z.infer<typeof JobSummary>;

export function summaryOfJob(service: Service, job: Job): JobSummary {
  const jobRun = jobsOf(service).latestJobRun(job.id);
  return {
    id: job.id,
    name: job.name,
    user: job.user,
    task: job.task,
    reminder: job.reminder ?? null,
    status: statusOf(job),
    paused_because: job.paused ?? null,
    when: job.when,
    schedule: describeWhen(whenOf(job)),
    tz: job.zone,
    next_at: job.nextMs === undefined || job.paused ? null : new Date(job.nextMs).toISOString(),
    catch_up_seconds: job.catchUpMs / 1000,
    notify: job.notify,
    workspace: folderOf(service, job),
    plan_run: job.pinnedRun ?? null,
    repair_offered: job.repairedRun !== undefined,
    down_since: job.outage ? new Date(job.outage.sinceMs).toISOString() : null,
    undelivered: jobsOf(service).undelivered(job.id).count,
    last_firing: jobRun ? historyRowOf(service, job, jobRun) : null,
  };
}

function statusOf(job: Job): JobSummary["status"] {
  if (isDraft(job)) return "draft";
  if (job.nextMs === undefined && !retriesLastRun(job)) return "finished";
  return job.paused ? "paused" : "active";
}

/** The status comes from the run, because someone may have approved or resumed it after the entry was written. */
export function historyRowOf(service: Service, job: Job, entry: HistoryEntry): HistoryRow {
  const run = entry.run ? service.store.runs.family(entry.run)[0] : undefined;
  return {
    job: job.name,
    job_id: job.id,
    tz: job.zone,
    outcome: entry.outcome,
    slot: new Date(entry.lastMs).toISOString(),
    first_slot: new Date(entry.firstMs).toISOString(),
    slots: entry.count,
    reason: run?.error ?? entry.reason ?? null,
    run: entry.run ?? null,
    status: run?.status ?? entry.status ?? null,
    changed: entry.changed ?? null,
    cost_usd: run?.cost_usd ?? 0,
    notices: jobsOf(service).noticesOf(entry),
  };
}
