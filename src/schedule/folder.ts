/** Where a job works. A job in a project's folder, or in a scratch folder, goes along when that is moved. */
import { basename, join, relative } from "node:path";
import { isWithin } from "../base/paths.ts";
import type { RunView } from "../protocol/run_view.ts";
import type { Service } from "../run/run.ts";
import type { Job } from "./store.ts";

export function placeOf(service: Service, { project, workspace }: RunView): Job["place"] {
  const root = rootOf(service, project);
  return root && isWithin(workspace, root) ? { project, path: relative(root, workspace) } : { path: workspace };
}

/** Empty for a reminder. */
export function folderOf(service: Service, job: Job): string {
  const place = job.place ?? impliedPlace(service, job);
  const root = place && !place.path.startsWith("/") && rootOf(service, place.project);
  return root ? join(root, place.path) : job.workspace;
}

/**
 * A job that was stored without a place is known to work in its project's own folder if it was sent there by the
 * project's name, or if the two folders have the same name.
 */
function impliedPlace(service: Service, { pinnedRun }: Job): Job["place"] {
  if (!pinnedRun) return undefined;
  const { project, request, workspace } = service.store.runs.view(pinnedRun);
  const root = project && rootOf(service, project);
  if (!root || isWithin(workspace, root)) return undefined;
  const wasSent = !request.workspace && (request.project !== undefined || workspace !== request.cwd);
  return wasSent || basename(workspace) === basename(root) ? { project, path: "" } : undefined;
}

function rootOf({ projects, settings }: Service, project: string | undefined): string | undefined {
  const path = project === undefined ? settings.home : projects.find(({ name }) => name === project)?.path;
  try {
    return path && Deno.realPathSync(path);
  } catch {
    // The folder is gone, which the job run will report.
    return path;
  }
}
