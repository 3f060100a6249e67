import { InputError } from "../../base/errors.ts";
import { findProject } from "../../config/find_project.ts";
import { wholeOutput } from "../../pipeline/execute/references.ts";
import type { Entry } from "../../protocol/events.ts";
import { referencesIn } from "../../protocol/graph.ts";
import { isSilent, type Plan } from "../../protocol/plan.ts";
import type { RunRequest } from "../../protocol/request.ts";
import { foldRun, type RunView } from "../../protocol/run_view.ts";
import type { Service } from "../../run/run.ts";
import { originalEntries } from "../access.ts";
import { folderOf } from "../folder.ts";
import type { Job } from "../store.ts";
import { inZone } from "../when/when.ts";

/** The references that a job's plan may use, besides the outputs of its nodes. */
export const JOB_VALUES = ["now", "previous"];

export function valuesAt(nowMs: number, zone: string, previous: string): Record<string, string> {
  return { now: inZone(nowMs, zone).toString({ smallestUnit: "second", timeZoneName: "never" }), previous };
}

/**
 * A dry run as it was when its plan was made. Someone may have started it by hand since then, and approved more than
 * the job may do.
 */
export function asPlanned(entries: Entry[]): RunView {
  return foldRun(entries.slice(0, entries.findIndex(({ type }) => type === "plan.made") + 1));
}

/** The request for a job run: the pinned plan and its flags, with the approved grant as the ceiling. */
export async function jobRunRequest(service: Service, job: Job): Promise<RunRequest> {
  const { request, planned, project } = asPlanned(await originalEntries(service, job.pinnedRun ?? ""));
  if (!planned) throw new Error(`Run ${job.pinnedRun} has no plan`);
  const { plan, origin, budget, grant: { secrets, ...ceiling } } = planned;
  // A ceiling does not limit secrets, so they are checked here.
  const current = origin === "project" && project ? findProject(service.projects, project).secrets : [];
  const added = current.filter((name) => !secrets.includes(name)).join(", ");
  if (added) {
    throw new InputError(
      `Project ${project} now has the secrets ${added}, which were not approved for this job. Add it again.`,
    );
  }

  const last = job.baseline ? await originalEntries(service, job.baseline.run) : [];
  const answer = lastAnswer(last);
  const unlessUnchanged = job.notify === "change" ? { digest: job.baseline?.digest, answer } : undefined;
  const workspace = folderOf(service, job);
  return {
    ...request,
    plan,
    ceiling,
    budget,
    project,
    workspace,
    cwd: workspace,
    files: request.files?.map((file) => file.replace(`${job.workspace}/`, () => `${workspace}/`)),
    allowHost: job.privateHosts ? [...new Set([...request.allowHost ?? [], ...job.privateHosts])] : request.allowHost,
    dryRun: undefined,
    yes: true,
    values: { ...valuesAt(service.clock.now(), job.zone, answer ?? ""), ...lastOutputs(plan, last) },
    pinned: { job: job.id, origin, unlessUnchanged, backsOff: true },
  };
}

/** A job run that stayed silent passes on the answer that it was given. */
function lastAnswer(entries: Entry[]): string | undefined {
  if (entries.length === 0) return undefined;
  const { stop, request } = foldRun(entries);
  return isSilent(stop?.answer) ? request.values?.previous : stop?.answer;
}

/** The `{{previous.NODE}}` that the plan uses. A node that was skipped or silent passes on what it was given. */
function lastOutputs(plan: Plan, entries: Entry[]): Record<string, string> {
  const given = entries.find((entry) => entry.type === "run.started")?.request.values;
  const results = entries.filter((entry) => entry.type === "node.finished");
  return Object.fromEntries(
    referencesIn(plan.nodes).filter((name) => name.startsWith("previous.")).map((name) => {
      const result = results.findLast(({ node, status }) => `previous.${node}` === name && status === "done");
      if (!result || isSilent(result.output)) return [name, given?.[name] ?? ""];
      try {
        return [name, wholeOutput(result)];
      } catch {
        // The file of a large output is not kept for ever.
        return [name, result.output];
      }
    }),
  );
}
