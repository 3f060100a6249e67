/**
 * Moves jobs on. A firing is claimed, then given a run, then settled. Each of these is one transaction, which any
 * number of processes may try at once, and whoever comes next picks up after one that died in between.
 */
import { InputError, messageOf } from "../../protocol/errors.ts";
import { catchUp } from "../../schedule/catch_up.ts";
import { nextSlot, stretchOf } from "../../schedule/slots.ts";
import { type HistoryEntry, type Job, keyOf } from "../../store/jobs.ts";
import { cancelRun } from "../control.ts";
import { noticeMissed, noticePaused } from "./notices.ts";
import { isFinished, settle, settleUnstarted } from "./outcome.ts";
import { firingRequest } from "./request.ts";
import { actingFor, jobsOf, roleProblemOf, whenOf } from "../jobs/access.ts";
import { submitRun } from "../queue.ts";
import type { Service } from "../service.ts";

export interface Advanced {
  /** The history entries that this call wrote. */
  entries: HistoryEntry[];
  /** What kept single jobs from moving on. The next call tries them again. */
  problems: string[];
}

/** Accounts for every slot that is due, and queues the firings. When there is nothing to do, it writes nothing. */
export async function advanceJobs(service: Service): Promise<Advanced> {
  const advanced: Advanced = { entries: [], problems: [] };
  for (const job of jobsOf(service).all().filter((job) => job.pinnedRun)) {
    try {
      await pauseIfForbidden(service, job);
      advanced.entries.push(...await followFiring(service, job.id));
      if (!isDue(service, job)) continue;
      advanced.entries.push(...jobsOf(service).update(job.id, (job) => claimDueSlots(service, job)) ?? []);
      await followFiring(service, job.id);
    } catch (error) {
      advanced.problems.push(service.redactor.text(`Job ${job.name}: ${messageOf(error)}`));
    }
  }
  return advanced;
}

/** Takes the job's latest firing one step further, if it needs that. Returns it if it has changed. */
export async function followFiring(service: Service, id: string): Promise<HistoryEntry[]> {
  const firing = jobsOf(service).latestFiring(id);
  if (!firing) return [];
  if (firing.run) return await settle(service, firing, firing.run);
  return isFinished(firing.status) ? [] : await start(service, firing);
}

/** Returns the id of the queued run. */
export async function fireByHand(service: Service, { id, name }: Job): Promise<string> {
  const jobs = jobsOf(service);
  await followFiring(service, id);
  const claimed = jobs.update(id, (job) => {
    const obstacle = obstacleTo(service, job);
    const run = jobs.latestFiring(id)?.run;
    if (obstacle) throw new InputError(`Job ${name} cannot fire now: ${obstacle}${run ? ` (run ${run})` : ""}.`);
    const nowMs = service.clock.now();
    return jobs.record({ job: id, outcome: "run", firstMs: nowMs, lastMs: nowMs, count: 0 });
  });
  await followFiring(service, id);
  const { run, reason = "It has been removed." } = claimed && jobs.entry(claimed.n) || {};
  if (!run) throw new InputError(`Job ${name} could not start. ${reason}`);
  return run;
}

export async function cancelFiring(service: Service, firing: HistoryEntry | undefined): Promise<void> {
  if (firing?.run && !isFinished(service.store.runs.view(firing.run).status)) await cancelRun(service, firing.run);
}

/** For use within `Jobs.update`. */
export function skipDueSlots(service: Service, job: Job, reason: string): HistoryEntry[] {
  const [when, nowMs] = [whenOf(job), service.clock.now()];
  if (job.nextMs === undefined || job.nextMs > nowMs) return [];
  const due = stretchOf(when, job.nextMs, nowMs);
  job.nextMs = nextSlot(when, nowMs);
  return due ? [jobsOf(service).record({ job: job.id, outcome: "skipped", ...due, reason })] : [];
}

function isDue({ clock }: Service, job: Job): job is Job & { nextMs: number } {
  return !job.paused && job.nextMs !== undefined && job.nextMs <= clock.now();
}

function claimDueSlots(service: Service, job: Job): HistoryEntry[] {
  if (!isDue(service, job)) return [];
  const obstacle = obstacleTo(service, job);
  if (obstacle) return skipDueSlots(service, job, obstacle);

  const jobs = jobsOf(service);
  const { missed, fireMs, nextMs } = catchUp(whenOf(job), job.nextMs, service.clock.now(), job.catchUpMs);
  Object.assign(job, { nextMs });
  const entries = missed ? [jobs.record({ job: job.id, outcome: "missed", ...missed })] : [];
  if (fireMs !== undefined) {
    entries.push(jobs.record({ job: job.id, outcome: "run", firstMs: fireMs, lastMs: fireMs, count: 1 }));
  } else if (entries[0] && missed) {
    noticeMissed(service, job, entries[0], missed);
  }
  return entries;
}

/** A firing that waits holds the job up too: once approved, it would run beside the next. */
function obstacleTo(service: Service, job: Job): string | undefined {
  const firing = jobsOf(service).latestFiring(job.id);
  if (firing?.status === "waiting") return "the firing before it waits for approval";
  const goesOn = firing && (!isFinished(firing.status) || firing.run && service.store.runs.isOwned(firing.run));
  return goesOn ? "the firing before it has not finished" : undefined;
}

async function start(service: Service, firing: HistoryEntry): Promise<HistoryEntry[]> {
  const jobs = jobsOf(service);
  const job = jobs.get(firing.job);
  if (!job) return [];
  try {
    const acting = actingFor(service, job);
    if (!acting) throw new InputError(roleProblemOf(service, job));
    const run = service.store.runs.withKey(keyOf(firing)) ??
      await submitRun(acting, await firingRequest(service, job), keyOf(firing));
    return jobs.update(job.id, () => jobs.entry(firing.n)?.run ? [] : [jobs.rewrite({ ...firing, run })]) ?? [];
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    return settleUnstarted(service, firing, service.redactor.text(error.message));
  }
}

async function pauseIfForbidden(service: Service, job: Job): Promise<void> {
  const problem = roleProblemOf(service, job);
  if (!problem || job.paused === problem) return;
  await cancelFiring(service, jobsOf(service).latestFiring(job.id));
  jobsOf(service).update(job.id, (job) => {
    if (!job.paused && job.nextMs !== undefined) noticePaused(service, job, problem);
    job.paused = problem;
  });
}
