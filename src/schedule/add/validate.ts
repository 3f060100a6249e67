/** What a new job must satisfy. */
import { resolve } from "node:path";
import { InputError } from "../../base/errors.ts";
import { isWithin } from "../../base/paths.ts";
import { count } from "../../base/text.ts";
import { HOUR_MS } from "../../base/time.ts";
import { findProject } from "../../config/find_project.ts";
import type { RunRequest } from "../../protocol/request.ts";
import type { Service } from "../../run/run.ts";
import { jobsOf } from "../access.ts";
import { isDraft, type Job } from "../store.ts";
import { watchedNodes } from "../unchanged.ts";
import { describeSlot } from "../when/describe_when.ts";
import { readDuration } from "../when/duration.ts";
import { mostSlotsInAMonth, nextSlot } from "../when/slots.ts";
import type { When } from "../when/when.ts";

const NAME = /^[\p{L}\p{N}][\p{L}\p{N}._ -]{0,59}$/u;
const NAME_WORDS = 3;
/** Long enough for a laptop that is opened late, but too short for a morning job to run at night. */
const DEFAULT_CATCH_UP_MS = 4 * HOUR_MS;
/** The hours in the longest month: 31 days, and one more hour when the clocks go back. */
const MONTH_HOURS = 31 * 24 + 1;

export function ownJobs(service: Service): Job[] {
  return jobsOf(service).all().filter((job) => job.user === service.user.id);
}

function isTaken(service: Service, name: string): boolean {
  return ownJobs(service).some((job) => job.name === name && !isDraft(job));
}

/** `renamed` is the job that is to get the name. A new job replaces a draft of its name, but a renamed one does not. */
export function checkName(service: Service, name: string, renamed?: Job): string {
  if (!NAME.test(name)) throw new InputError("A job's name is up to 60 letters, digits, spaces, dots and dashes.");
  const clashes = (job: Job): boolean => job.user === renamed?.user && job.name === name && job.id !== renamed.id;
  if (renamed ? jobsOf(service).all().some(clashes) : isTaken(service, name)) {
    throw new InputError(`There is a job "${name}" already. Remove it, or give another name.`);
  }
  return name;
}

export function nameFor(service: Service, task: string): string {
  const stem = task.toLowerCase().match(/[\p{L}\p{N}]{1,15}/gu)?.slice(0, NAME_WORDS).join("-") ?? "job";
  let name = stem;
  for (let number = 2; isTaken(service, name); number++) name = `${stem}-${number}`;
  return name;
}

export function checkWhen({ user }: Service, when: When, nowMs: number): void {
  if (nextSlot(when, nowMs) === undefined) {
    const past = when.kind === "once" && `${describeSlot(when.atMs, when.zone)} (${when.zone}) has passed.`;
    throw new InputError(`The job would never run. ${past || "No date fits its schedule."}`);
  }
  const most = user.runs_per_hour;
  if (most !== undefined && mostSlotsInAMonth(when, nowMs) > most * MONTH_HOURS) {
    throw new InputError(`The job would run more often than your limit of ${count(most, "run")} an hour.`);
  }
}

export function readWindow(text: string | undefined): number {
  const ms = text === undefined ? DEFAULT_CATCH_UP_MS : text === "0" ? 0 : readDuration(text);
  if (ms === undefined) throw new InputError(`Cannot read the catch-up window "${text}". Say it like 90m, 4h or 0.`);
  return ms;
}

export function checkWatchable({ plan }: Pick<RunRequest, "plan">): void {
  if (watchedNodes(plan?.nodes ?? []).length > 0) return;
  throw new InputError(
    "The job cannot notify on change. Change is judged on the output of tool nodes that need no model, and this " +
      "plan has none. Name the command or page to watch in the task, or choose another notify rule.",
  );
}

/** A file from outside the workspace is copied for one run only, so a plan that names the copy would fail later. */
export async function checkAttachments({ projects, settings }: Service, request: RunRequest): Promise<void> {
  const { cwd, project, workspace, files = [] } = request;
  const real = (path: string): Promise<string> => Deno.realPath(resolve(cwd, path)).catch(() => resolve(cwd, path));
  const root = await real(workspace ?? (project ? findProject(projects, project).path : settings.workspace ?? cwd));
  for (const file of files) {
    if (isWithin(await real(file), root)) continue;
    throw new InputError(`A job's files must be in its folder. Move ${file} into ${root}.`);
  }
}
