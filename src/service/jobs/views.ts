/** Jobs and their history as `--json` prints them. Programs rely on these names. Making one changes nothing. */
import type { RunStatus } from "../../protocol/events.ts";
import { describeWhen } from "../../schedule/words.ts";
import type { HistoryEntry, Job, NotifyRule, SentNotice } from "../../store/jobs.ts";
import { jobsOf, whenOf } from "./access.ts";
import type { Service } from "../service.ts";

export interface JobSummary {
  id: string;
  name: string;
  user: string;
  task: string;
  /** A `draft` waits for its first approval. A `finished` job has no slot left. */
  status: "draft" | "active" | "paused" | "finished";
  paused_because: string | null;
  /** As it was given. */
  when: string;
  /** The same in words. */
  schedule: string;
  tz: string;
  next_at: string | null;
  catch_up_seconds: number;
  notify: NotifyRule;
  workspace: string;
  /** The run that holds the approved plan. */
  plan_run: string | null;
  /** A firing was repaired, and `proposalFor` gives a plan to replace the pinned one. */
  repair_offered: boolean;
  last_firing: HistoryRow | null;
}

export interface HistoryRow {
  job: string;
  job_id: string;
  tz: string;
  outcome: HistoryEntry["outcome"];
  /** It accounts for `slots` slots, from `first_slot` to `slot`. A firing that someone asked for accounts for none. */
  slot: string;
  first_slot: string;
  slots: number;
  /** Why slots were not run, or what went wrong in the firing. */
  reason: string | null;
  run: string | null;
  status: RunStatus | null;
  /** Known only for a job that notifies on change. */
  changed: boolean | null;
  cost_usd: number;
  notices: SentNotice[];
}

export function summaryOfJob(service: Service, job: Job): JobSummary {
  const firing = jobsOf(service).latestFiring(job.id);
  const status = !job.pinnedRun ? "draft" : job.nextMs === undefined ? "finished" : job.paused ? "paused" : "active";
  return {
    id: job.id,
    name: job.name,
    user: job.user,
    task: job.task,
    status,
    paused_because: job.paused ?? null,
    when: job.when,
    schedule: describeWhen(whenOf(job)),
    tz: job.zone,
    next_at: job.nextMs === undefined || job.paused ? null : new Date(job.nextMs).toISOString(),
    catch_up_seconds: job.catchUpMs / 1000,
    notify: job.notify,
    workspace: job.workspace,
    plan_run: job.pinnedRun ?? null,
    repair_offered: job.repairedRun !== undefined,
    last_firing: firing ? historyRowOf(service, job, firing) : null,
  };
}

/** A firing is shown as its run is now, since someone may have approved or resumed it since it was last looked at. */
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
