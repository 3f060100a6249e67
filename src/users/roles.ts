/** What each role may do. It is enforced here, so that no front end can forget it. */
import { join } from "node:path";
import type { Answer, Card } from "../protocol/approval.ts";
import { ForbiddenError, NotFoundError, RateLimitError } from "../base/errors.ts";
import type { Ceiling } from "../protocol/grant.ts";
import type { ResumeOptions, RunRequest } from "../protocol/request.ts";
import { HOUR_MS } from "../base/time.ts";
import { USER_ROLES, type UserRole } from "../protocol/user.ts";
import { newId } from "../store/runs.ts";
import type { Service } from "../run/run.ts";

/** Files, memories and media of their own, and arithmetic: no code, and no network. */
const USER_TOOLS = [
  ...["read_file", "list_files", "write_file", "edit_file", "delete_file", "search_files", "draft_email"],
  ...["calculate", "convert_units", "regex_extract", "repair_json", "think", "ask_user", "give_up"],
  ...["remember", "recall", "describe_image", "transcribe"],
];

const NOT_FOR_USERS = ["project", "command", "model", "auditModel", "pinned", "swarm"] as const;

export function hasRole({ user }: Service, role: UserRole): boolean {
  return USER_ROLES.indexOf(user.role) <= USER_ROLES.indexOf(role);
}

export function requireRole(service: Service, role: UserRole, what: string): void {
  if (!hasRole(service, role)) {
    throw new ForbiddenError(`${what} needs the role ${role}. Yours is ${service.user.role}.`);
  }
}

/** The user whose runs alone may be seen, or nothing for an owner, who sees all. */
export function scopeOf({ user }: Service): string | undefined {
  return user.role === "owner" ? undefined : user.id;
}

/** Throws `NotFoundError` for a run that is not there or not this user's, without telling which. */
export function checkAccess(service: Service, id: string): void {
  if (service.store.runs.resolve(id, scopeOf(service)) !== id) throw new NotFoundError(`There is no run "${id}".`);
}

/** A folder of the user's own, for a task that has no other. The same name gives the same folder. */
export async function scratchWorkspace(service: Service, name: string = newId()): Promise<string> {
  const path = join(scratchRoot(service), name.replace(/[^\w-]/g, "_"));
  await Deno.mkdir(path, { recursive: true, mode: 0o700 });
  return Deno.realPath(path);
}

function scratchRoot({ settings, user }: Service): string {
  return join(settings.home, "workspaces", user.id);
}

export function checkAllowedForRole(service: Service, { allow = [], allowHost = [], sandbox }: ResumeOptions): void {
  if (sandbox !== undefined) requireRole(service, "owner", "Choosing the sandbox");
  if (allow.length + allowHost.length > 0) requireRole(service, "sudo", "Allowing tools or hosts");
}

export function checkAnswerOfRole(service: Service, card: Card, { decision }: Answer): void {
  const widens = ["host", "project", "permission"].includes(card.kind) ||
    "tool" in card && !USER_TOOLS.includes(card.tool);
  if (widens && decision !== "skip") requireRole(service, "sudo", "Approving this");
}

export function checkRate({ user, store, clock }: Service): void {
  const most = user.runs_per_hour;
  if (most !== undefined && store.runs.countSince(user.id, clock.now() - HOUR_MS, most) >= most) {
    throw new RateLimitError(`You have started ${most} runs in the last hour, which is your limit. Try again later.`);
  }
}

/** The request within the user's role. Its paths must have been resolved. */
export async function withinRole(service: Service, request: RunRequest): Promise<RunRequest> {
  if (hasRole(service, "owner")) return request;
  if (request.baseUrl !== undefined) requireRole(service, "owner", "Choosing a model's server");
  const root = await Deno.realPath(scratchRoot(service)).catch(() => scratchRoot(service));
  const paths = [request.cwd, request.workspace ?? [], request.files ?? []].flat();
  const foreign = paths.filter((path) => !path.startsWith(`${root}/`));
  // The home folder holds the keys, and every other user's work.
  const home = await Deno.realPath(service.settings.home);
  if (foreign.some((path) => path.startsWith(`${home}/`))) {
    requireRole(service, "owner", "Working in agentcore's own folder");
  }
  if (hasRole(service, "sudo")) return request;

  for (const name of NOT_FOR_USERS) if (request[name] !== undefined) requireRole(service, "sudo", `Setting ${name}`);
  if (request.allowToolCreation) requireRole(service, "sudo", "Creating tools");
  if (request.plan?.nodes.some((node) => "profile" in node)) requireRole(service, "sudo", "Choosing a profile");
  if (foreign.length > 0) requireRole(service, "sudo", "Working outside your scratch folders");
  const tools = USER_TOOLS.filter((name) => request.ceiling?.tools?.includes(name) ?? true);
  const ceiling: Ceiling = { ...request.ceiling, tools, hosts: [], web: false, git: false };
  return { ...request, workspace: request.workspace ?? request.cwd, ceiling };
}
