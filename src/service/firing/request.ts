import { findProject } from "../../config/find_project.ts";
import { InputError } from "../../protocol/errors.ts";
import type { Entry } from "../../protocol/events.ts";
import type { RunRequest } from "../../protocol/request.ts";
import { foldRun, type RunView } from "../../protocol/run_view.ts";
import { inZone } from "../../schedule/when.ts";
import type { Job } from "../../store/jobs.ts";
import { originalEntries } from "../jobs/access.ts";
import type { Service } from "../service.ts";

/** What a scheduled plan may refer to beside its nodes. */
export const JOB_VALUES = ["now", "previous"];

export function valuesAt(nowMs: number, zone: string, previous: string): Record<string, string> {
  return { now: inZone(nowMs, zone).toString({ smallestUnit: "second", timeZoneName: "never" }), previous };
}

/** A dry run as it was when its plan was made. It may have been started by hand since, with more consent than the job has. */
export function asPlanned(entries: Entry[]): RunView {
  return foldRun(entries.slice(0, entries.findIndex(({ type }) => type === "plan.made") + 1));
}

/** The pinned plan with the flags that it was approved with, and the approved grant as its ceiling. */
export async function firingRequest(service: Service, job: Job): Promise<RunRequest> {
  const { request, planned, workspace, project } = asPlanned(await originalEntries(service, job.pinnedRun ?? ""));
  if (!planned) throw new Error(`Run ${job.pinnedRun} has no plan`);
  const { plan, origin, budget, grant: { secrets, ...ceiling } } = planned;
  if (origin === "project" && project) checkSecrets(service, project, secrets);

  const answer = job.baseline && foldRun(await originalEntries(service, job.baseline.run)).stop?.answer;
  const unlessUnchanged = job.notify === "change" ? { digest: job.baseline?.digest, answer } : undefined;
  return {
    ...request,
    plan,
    ceiling,
    budget,
    project,
    workspace,
    cwd: workspace,
    dryRun: undefined,
    yes: true,
    values: valuesAt(service.clock.now(), job.zone, answer ?? ""),
    pinned: { job: job.id, origin, unlessUnchanged },
  };
}

/** A ceiling does not bound secrets. */
function checkSecrets({ projects }: Service, project: string, approved: string[]): void {
  const added = findProject(projects, project).secrets.filter((name) => !approved.includes(name));
  if (added.length === 0) return;
  throw new InputError(
    `Project ${project} now has the secrets ${added.join(", ")}, which were not approved for this job. Add it again.`,
  );
}
