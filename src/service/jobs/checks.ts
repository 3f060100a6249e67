/** What a new job must satisfy. */
import { relative, resolve } from "node:path";
import { findProject } from "../../config/find_project.ts";
import { watchedNodes } from "../../pipeline/change.ts";
import { InputError } from "../../protocol/errors.ts";
import type { RunRequest } from "../../protocol/request.ts";
import { count } from "../../protocol/text.ts";
import { DEFAULT_CATCH_UP_MS } from "../../schedule/catch_up.ts";
import { readDuration } from "../../schedule/duration.ts";
import { mostSlotsInAMonth, nextSlot } from "../../schedule/slots.ts";
import type { When } from "../../schedule/when.ts";
import { describeSlot } from "../../schedule/words.ts";
import type { Job } from "../../store/jobs.ts";
import { jobsOf } from "./access.ts";
import type { Service } from "../service.ts";

const NAME = /^[\p{L}\p{N}][\p{L}\p{N}._ -]{0,59}$/u;
const NAME_WORDS = 3;
/** Of the longest month, with the hour that the clocks go back. */
const MONTH_HOURS = 31 * 24 + 1;

export function ownJobs(service: Service): Job[] {
  return jobsOf(service).all().filter((job) => job.user === service.user.id);
}

function isTaken(service: Service, name: string): boolean {
  return ownJobs(service).some((job) => job.name === name && job.pinnedRun);
}

export function checkName(service: Service, name: string): string {
  if (!NAME.test(name)) throw new InputError("A job's name is up to 60 letters, digits, spaces, dots and dashes.");
  if (isTaken(service, name)) {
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
    throw new InputError(`The job would never fire. ${past || "No date fits its schedule."}`);
  }
  const most = user.runs_per_hour;
  if (most !== undefined && mostSlotsInAMonth(when, nowMs) > most * MONTH_HOURS) {
    throw new InputError(`The job would fire more often than your limit of ${count(most, "run")} an hour.`);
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

/** A file from elsewhere is copied for one run alone, and a plan that names the copy would fail in every other. */
export async function checkAttachments({ projects, settings }: Service, request: RunRequest): Promise<void> {
  const { cwd, project, workspace, files = [] } = request;
  const real = (path: string): Promise<string> => Deno.realPath(resolve(cwd, path)).catch(() => resolve(cwd, path));
  const root = await real(workspace ?? (project ? findProject(projects, project).path : settings.workspace ?? cwd));
  for (const file of files) {
    if (!relative(root, await real(file)).startsWith("../")) continue;
    throw new InputError(`A job's files must be in its folder. Move ${file} into ${root}.`);
  }
}
