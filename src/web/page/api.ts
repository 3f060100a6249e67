/** The daemon's HTTP API, as far as the page uses it. */
import type { Answer, Approval, Omission } from "../../protocol/approval.ts";
import type { Args } from "../../protocol/conversation.ts";
import type { FileChange } from "../../protocol/events.ts";
import type { RunRequest } from "../../protocol/request.ts";
import type { RunSummary } from "../../protocol/run_result.ts";
import type { User } from "../../protocol/user.ts";
import type { Grouping, SpendingRow } from "../../service/history.ts";
import type { JobSummary } from "../../service/jobs.ts";
import type { DetailedRun, JobOfRun } from "../../service/overview.ts";

/** Sent to the window when the daemon no longer accepts the cookie. */
export const SIGNED_OUT = "signed-out";

export type Viewer = Pick<User, "id" | "name" | "role">;

export interface Goal extends Pick<RunRequest, "project" | "workspace" | "mode" | "after"> {
  goal: string;
}

export interface NodeChange {
  args?: Args;
  tool?: string;
  prompt?: string;
}

export type RunQuery = Partial<Record<"before" | "status" | "search" | "job" | "user" | "since", string>>;
export type NewLimits = Partial<Record<"budget" | "max_steps" | "max_tool_calls" | "max_model_calls", number>>;

export class ApiError extends Error {
  constructor(message: string, readonly status: number) {
    super(message);
  }
}

async function call<T>(method: string, path: string, body?: object, token?: string): Promise<T> {
  const headers = new Headers(body && { "content-type": "application/json" });
  if (token) headers.set("authorization", `Bearer ${token}`);
  const response = await fetch(`/api${path}`, { method, headers, body: body && JSON.stringify(body) }).catch(() => {
    throw new Error("The daemon does not answer. Start it with `agentcore daemon`.");
  });
  const result = await response.json().catch(() => undefined);
  if (response.ok) return result;
  if (response.status === 401) dispatchEvent(new Event(SIGNED_OUT));
  throw new ApiError(
    result?.error ?? `The daemon answered with status ${response.status}.`,
    response.status,
  );
}

const runPath = (run: string): string => `/plans/${encodeURIComponent(run)}`;
const nodePath = (run: string, node: string): string => `${runPath(run)}/nodes/${encodeURIComponent(node)}`;
const jobPath = (job: string): string => `/schedules/${encodeURIComponent(job)}`;
const queryOf = (values: Record<string, string | undefined>): URLSearchParams =>
  new URLSearchParams(Object.entries(values).flatMap(([name, value]) => value ? [[name, value]] : []));

export const api = {
  signIn: (token: string): Promise<Viewer> => call("POST", "/session", undefined, token),
  viewer: (): Promise<Viewer> => call("GET", "/session"),
  signOut: (): Promise<unknown> => call("DELETE", "/session"),

  /** Does not wait for the plan, so that the planning can be watched and cancelled. */
  submit: (goal: Goal): Promise<RunSummary> => call("POST", "/goals?wait=0", goal),
  runs: (limit: number, query: RunQuery = {}): Promise<DetailedRun[]> =>
    call("GET", `/plans?${queryOf({ limit: String(limit), ...query })}`),
  run: (run: string): Promise<RunSummary & { family: RunSummary[]; job: JobOfRun }> => call("GET", runPath(run)),
  diff: (run: string, path?: string): Promise<{ files: FileChange[]; patch: string }> =>
    call("GET", `${runPath(run)}/diff?${queryOf({ path })}`),

  /** The card's id goes along, so that an answer can never land on a later card. */
  answer: (run: string, { id, node }: Approval, answer: Answer): Promise<unknown> =>
    call("POST", `${node ? nodePath(run, node) : runPath(run)}/approve`, { ...answer, approval: id }),
  rewind: (run: string, node: string, change: NodeChange & { force: boolean }): Promise<RunSummary> =>
    call("POST", `${nodePath(run, node)}/rewind`, change),
  cancel: (run: string): Promise<unknown> => call("POST", `${runPath(run)}/cancel`),
  resume: (run: string, limits: NewLimits = {}): Promise<unknown> => call("POST", `${runPath(run)}/resume`, limits),
  undo: (run: string, force: boolean, paths?: string[]): Promise<Record<"unrestorable" | "unsure", Omission[]>> =>
    call("POST", `${runPath(run)}/undo`, { force, paths }),

  cost: (by: Grouping, since: string): Promise<{ total_usd: number; by: Grouping; rows: SpendingRow[] }> =>
    call("GET", `/cost?${queryOf({ by, since })}`),
  jobs: (): Promise<JobSummary[]> => call("GET", "/schedules"),
  jobsToApprove: (): Promise<JobSummary[]> => call("GET", "/schedules?proposed=1"),
  proposal: (job: string): Promise<{ proposal: string; lines: string[] }> => call("POST", `${jobPath(job)}/propose`),
  approveJob: (job: string, proposal: string): Promise<unknown> =>
    call("POST", `${jobPath(job)}/approve`, { proposal }),
  commandJob: (job: string, command: "pause" | "resume" | "run" | "decline"): Promise<unknown> =>
    call("POST", `${jobPath(job)}/${command}`),
};
