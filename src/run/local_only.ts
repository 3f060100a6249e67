/** A project's `local_only` belongs to its folder, so it binds every run that can reach a file in there. */
import { resolve } from "node:path";
import { repositoryAround } from "../../sandbox/git/outer.ts";
import { repositoryAt, topsAbove } from "../../sandbox/git/repository.ts";
import { isWithin } from "../base/paths.ts";
import type { Project } from "../config/projects.ts";
import type { Settings } from "../config/settings.ts";
import type { RunRequest } from "../protocol/request.ts";
import type { RunView } from "../protocol/run_view.ts";
import { foldName, followLinks } from "../workspace/paths.ts";

interface LocalOnlyRules {
  projects: Project[];
  settings: Settings;
}

/** The project that keeps the run local, if one does. */
export function localProjectOf(service: LocalOnlyRules, view: RunView): Project | undefined {
  const { projects, settings } = service;
  const name = (view.project ?? view.request.project)?.toLowerCase();
  const own = projects.find((project) => project.name.toLowerCase() === name);
  if (own?.local_only) return own;
  const { workspace, cwd, files = [] } = view.request;
  // Until the task is classified, the workspace is the one that it is expected to get.
  const expected = workspace ?? (view.request.project && own?.path) ?? settings.workspace ?? cwd;
  const folder = view.stage === undefined || view.stage === "classify" ? expected : view.workspace;
  if (!projects.some((project) => project.local_only)) return undefined;
  const history = repositoryAround(followLinks("/", folder), settings.env)?.commonFolder;
  const paths = [folder, ...files, ...settings.sandbox.read_paths, ...history ? [history] : []];
  return projectReached(projects, paths) ?? historyReached(projects, paths);
}

/** Whether the paths lead into a local project as the user wrote them. A link in there may lead out again. */
export function namesLocalProject({ projects }: LocalOnlyRules, { cwd, workspace, files = [] }: RunRequest): boolean {
  const paths = [...files, ...workspace ? [workspace] : []].map((path) => resolve(cwd, path));
  return projectReached(projects, paths) !== undefined;
}

export function isLocalOnlyRun(service: LocalOnlyRules, view: RunView): boolean {
  return Boolean(view.request.localOnly || service.settings.local_only || localProjectOf(service, view));
}

/** A path reaches a project if it lies in the project's folder, or holds that folder. */
function projectReached(projects: Project[], paths: string[]): Project | undefined {
  const overlap = (a: string, b: string): boolean => isWithin(a, b) || isWithin(b, a);
  return projects.find(({ local_only, path }) =>
    local_only && spellings(path).some((folder) => paths.flatMap(spellings).some((given) => overlap(given, folder)))
  );
}

/** Whoever can read the git folder of a repository can read every project in any of its work trees. */
function historyReached(projects: Project[], paths: string[]): Project | undefined {
  const readable = paths.flatMap(spellings);
  return projects.find(({ local_only, path }) =>
    local_only && topsAbove(followLinks("/", path)).map((top) => foldName(repositoryAt(top).commonFolder))
      .some((history) => readable.some((given) => isWithin(history, given)))
  );
}

function spellings(path: string): string[] {
  return [path, followLinks("/", path)].map(foldName);
}
