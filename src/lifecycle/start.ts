import { resolve } from "node:path";
import { InputError } from "../base/errors.ts";
import { didYouMean } from "../base/suggest.ts";
import { findProject } from "../config/find_project.ts";
import { findProfile } from "../config/profiles.ts";
import { REVISION } from "../protocol/revision.ts";
import type { Plan } from "../protocol/plan.ts";
import type { Allowed, RunRequest } from "../protocol/request.ts";
import type { RunView } from "../protocol/run_view.ts";
import { namesLocalProject } from "../run/local_only.ts";
import type { Service } from "../run/run.ts";
import { newId } from "../store/runs.ts";
import { checkAllowedForRole, checkRate, withinRole } from "../users/roles.ts";
import { openWorkspace } from "../workspace/workspace.ts";
import { drive, type Watch } from "./drive.ts";
import { followUpOf } from "./follow_up.ts";

/** Returns when the run stops. A request that is plainly wrong throws `InputError` and leaves no run behind. */
export async function startRun(service: Service, request: RunRequest, watch: Watch): Promise<RunView> {
  return drive(service, await createRun(service, request), watch);
}

/** Stores a run without working on it. This process owns it unless it is `queued`. */
export async function createRun(
  service: Service,
  asked: RunRequest,
  options: { key?: string; queued?: boolean } = {},
): Promise<string> {
  const { settings, store: { runs }, user: { id: user } } = service;
  const earlier = options.key === undefined ? undefined : runs.withKey(options.key);
  if (earlier) return earlier;
  const { firstRun, ...inherited } = followUpOf(service, asked);
  const request = await withinRole(service, await checked(service, { ...asked, ...inherited }));
  // A job's runs were agreed to when it was added.
  if (!request.pinned) checkRate(service);
  const limits = {
    steps: request.maxSteps ?? settings.max_steps,
    toolCalls: request.maxToolCalls ?? settings.max_tool_calls,
    // Whoever asks for more steps means the calls that they take as well.
    modelCalls: request.maxModelCalls ??
      (settings.max_model_calls && Math.max(settings.max_model_calls, request.maxSteps ?? 0)),
    toolOutputChars: settings.max_tool_output_chars,
  };
  const id = newId();
  return runs.create(
    id,
    [{ event: { type: "run.started", user, request, limits, revision: REVISION, family: id, firstRun } }],
    options,
  );
}

/** `values` are the names that references may use beside those of nodes. */
export async function readPlan(
  { tools, loadTools }: Service,
  text: string,
  name: string,
  values?: string[],
): Promise<Plan> {
  const [{ parsePlan }] = await Promise.all([import("../pipeline/plan/plan_file.ts"), loadTools({ named: text })]);
  return parsePlan(text, { name, tools, values });
}

export async function checkAllowed(service: Service, allowed: Allowed): Promise<void> {
  const { tools } = service;
  checkAllowedForRole(service, allowed);
  if (allowed.allow?.length) await service.loadTools({ named: allowed.allow.join() });
  const unknown = allowed.allow?.find((name) => !tools.has(name));
  if (unknown) throw new InputError(`--allow: there is no tool "${unknown}".${didYouMean(unknown, [...tools.keys()])}`);
}

async function checked(service: Service, request: RunRequest): Promise<RunRequest> {
  const { task, plan, project, command, params = {} } = request;
  if (plan && (task || command) && !request.pinned) {
    throw new InputError("--plan runs the plan as it is. Leave out the task and --command.");
  }
  if (command !== undefined && project === undefined) throw new InputError("--command needs --project.");
  if (Object.keys(params).length > 0 && project === undefined) throw new InputError("--param needs --project.");
  if (!plan && !task?.trim() && command === undefined) {
    throw new InputError('Say what to do: agentcore run "task", or --plan FILE, or --project NAME --command NAME.');
  }
  if (request.swarm && !request.pinned && (plan || command)) {
    throw new InputError("--swarm needs a task, and no --plan or --command.");
  }
  if (request.strategy && !request.swarm) throw new InputError("--strategy needs --swarm.");
  for (const name of request.swarm ?? []) findProfile(service.settings, name);
  await checkAllowed(service, request);

  const { home } = service.settings;
  const cwd = await Deno.realPath(request.cwd).catch(() => request.cwd);
  const workspace = request.workspace && (await openWorkspace(resolve(cwd, request.workspace), { home })).root;
  const files = request.files && await Promise.all(request.files.map((file) => attachment(resolve(cwd, file), file)));
  const name = project === undefined ? undefined : findProject(service.projects, project).name;
  return {
    ...request,
    cwd,
    workspace: workspace || undefined,
    files: files?.length ? files : undefined,
    project: name,
    ...namesLocalProject(service, { ...request, cwd }) && { localOnly: true },
  };
}

async function attachment(path: string, asGiven: string): Promise<string> {
  const info = await Deno.stat(path).catch(() => undefined);
  if (!info?.isFile) throw new InputError(`--file ${asGiven}: ${info ? "it is not a file" : "there is no such file"}.`);
  return Deno.realPath(path);
}
