/** Starting runs and looking at them. The paths say "plan", and a plan's id is its run's. */
import * as z from "zod";
import { Envelope, RunStatus } from "../../protocol/events.ts";
import { readEntries, resolveRun } from "../../service/history.ts";
import { Count, Text } from "../../service/inputs.ts";
import { DetailedRun, listRunsInDetail } from "../../service/overview.ts";
import { submitRun } from "../../service/queue.ts";
import { diffRun } from "../../service/undo.ts";
import { HttpError, inField } from "../errors.ts";
import { type ApiRoute, route, type RouteCall } from "../route.ts";
import { Files, Run } from "../run_schemas.ts";
import { msOfSince, Since } from "../since.ts";
import { describeAfterWait, WaitSeconds } from "../wait.ts";
import { FollowedRun, withRequest, Work } from "../work.ts";

const MAX_SEARCH_CHARS = 500;

export const After = z.int().min(0).default(0).describe("Only entries with a greater seq.");

export const RUN_ROUTES: ApiRoute[] = [
  route({
    method: "POST",
    path: "/api/goals",
    name: "planGoal",
    summary: "Plan a goal",
    description: "Nothing runs until the plan is approved. If planning fails, the run's status and error say so.",
    access: "user",
    query: z.object({ wait: WaitSeconds.default(240).describe("Seconds to wait for the plan.") }),
    body: Work.extend({ after: FollowedRun }),
    statuses: { 201: "The planned run.", 202: "The run, still being planned." },
    result: Run,
    async handle(call) {
      const { service, body, query } = call;
      const id = await withRequest(service, body, (request) => submitRun(service, { ...request, dryRun: true }));
      const run = await describeAfterWait(call, id, query.wait);
      return Response.json(run, { status: run.active ? 202 : 201, headers: { location: `/api/plans/${id}` } });
    },
  }),
  route({
    method: "GET",
    path: "/api/plans",
    name: "listRuns",
    summary: "List runs, newest first",
    description: "The Link header names the next page, if there is one.",
    access: "user",
    query: z.object({
      limit: Count.max(500).default(50),
      before: Text.optional().describe("Only runs older than this one."),
      status: Text.optional().describe("Only runs with one of these statuses, separated by commas."),
      search: Text.max(MAX_SEARCH_CHARS).optional().describe("Text in the task or the id, in any case."),
      job: Text.optional().describe("Only the runs of this job, by its name or id."),
      user: Text.optional().describe("Only this user's runs. Others than an owner see only their own anyway."),
      since: Since.describe("Only runs in which something has happened since this date or ISO instant."),
    }),
    result: z.array(DetailedRun),
    async handle({ request, service, query: { limit, before: reference, status, since, ...named } }) {
      const before = reference && await inField("before", () => resolveRun(service, reference));
      const filter = { ...named, before, limit: limit + 1, statuses: statusesIn(status), sinceMs: msOfSince(since) };
      const runs = await inField("job", () => listRunsInDetail(service, filter));
      return page(request, runs, limit, ({ id }) => ({ before: id }));
    },
  }),
  route({
    method: "GET",
    path: "/api/plans/{id}",
    name: "getRun",
    summary: "Get a run with its plan and its forks",
    access: "user",
    query: z.object({ wait: WaitSeconds.optional().describe("Seconds to wait for the run to stop.") }),
    result: Run,
    handle: (call) => describeAfterWait(call, runOf(call), call.query.wait),
  }),
  route({
    method: "GET",
    path: "/api/plans/{id}/logs",
    name: "getLogs",
    summary: "Read a run's journal",
    description: "With a limit, the Link header names the next page.",
    access: "user",
    query: z.object({ after: After, limit: Count.optional() }),
    result: z.array(Envelope.extend({ type: z.string() }).loose()),
    async handle(call) {
      const { request, service, query: { after, limit = Infinity } } = call;
      return page(request, await readEntries(service, runOf(call), after), limit, ({ seq }) => ({ after: `${seq}` }));
    },
  }),
  route({
    method: "GET",
    path: "/api/plans/{id}/diff",
    name: "getDiff",
    summary: "Show what a run changed in its workspace",
    access: "user",
    query: z.object({ path: z.string().optional().describe("Only this file or folder of the workspace.") }),
    result: z.object({ id: z.string(), files: Files, patch: z.string() }),
    async handle(call) {
      const id = runOf(call);
      const { path } = call.query;
      return { id, ...await diffRun(call.service, id, { paths: path === undefined ? undefined : [path] }) };
    },
  }),
];

export function runOf({ service, param }: RouteCall): string {
  return resolveRun(service, param("id"));
}

function statusesIn(list: string | undefined): RunStatus[] | undefined {
  const statuses = RunStatus.array().optional().safeParse(list?.split(","));
  if (statuses.success) return statuses.data;
  throw new HttpError(400, `In the query: status must be among ${RunStatus.options.join(", ")}.`, "status");
}

/** The first `limit` items and, if there are more, a link that continues after the last. */
function page<T>(request: Request, items: T[], limit: number, after: (last: T) => Record<string, string>): Response {
  const last = items[limit - 1];
  if (items.length <= limit || !last) return Response.json(items);
  const { pathname, searchParams } = new URL(request.url);
  const query = new URLSearchParams({ limit: `${limit}`, ...Object.fromEntries(searchParams), ...after(last) });
  const next = `${pathname}?${query}`;
  return Response.json(items.slice(0, limit), { headers: { link: `<${next}>; rel="next"` } });
}
