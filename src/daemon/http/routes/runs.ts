/** Starting runs and looking at them. The paths say "plan", and a plan's id is its run's. */
import * as z from "zod";
import { Count, Text } from "../../../config/fields.ts";
import { Envelope } from "../../../protocol/events.ts";
import { listRuns, readEntries, resolveRun } from "../../../service/queries.ts";
import { submitRun } from "../../../service/queue.ts";
import { diffRun } from "../../../service/undo.ts";
import { inField } from "../errors.ts";
import { type Call, type Route, route } from "../route.ts";
import { describeRun, Files, Run, RunSummary } from "../run_schemas.ts";
import { waitForStop, WaitSeconds } from "../wait.ts";
import { withRequest, Work } from "../work.ts";

export const After = z.int().min(0).default(0).describe("Only entries with a greater seq.");

export const RUN_ROUTES: Route[] = [
  route({
    method: "POST",
    path: "/api/goals",
    name: "planGoal",
    summary: "Plan a goal",
    description: "Nothing runs until the plan is approved. If planning fails, the run's status and error say so.",
    access: "user",
    query: z.object({ wait: WaitSeconds.default(240).describe("Seconds to wait for the plan.") }),
    body: Work,
    statuses: { 201: "The planned run.", 202: "The run, still being planned." },
    result: Run,
    async handle(call) {
      const { service, body, query } = call;
      const id = await withRequest(service, body, (request) => submitRun(service, { ...request, dryRun: true }));
      await waitForStop(call, id, query.wait);
      const run = await describeRun(service, id);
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
    }),
    result: z.array(RunSummary),
    async handle({ request, service, query: { limit, before: reference } }) {
      const before = reference && await inField("before", () => resolveRun(service, reference));
      return page(request, listRuns(service, { limit: limit + 1, before }), limit, ({ id }) => ({ before: id }));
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
    async handle(call) {
      const id = runOf(call);
      if (call.query.wait) await waitForStop(call, id, call.query.wait);
      return describeRun(call.service, id);
    },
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
    result: z.object({ id: z.string(), files: Files, patch: z.string() }),
    async handle(call) {
      const id = runOf(call);
      return { id, ...await diffRun(call.service, id) };
    },
  }),
];

export function runOf({ service, param }: Call): string {
  return resolveRun(service, param("id"));
}

/** The first `limit` items and, if there are more, a link that continues after the last. */
function page<T>(request: Request, items: T[], limit: number, after: (last: T) => Record<string, string>): Response {
  const last = items[limit - 1];
  if (items.length <= limit || !last) return Response.json(items);
  const next = `${new URL(request.url).pathname}?${new URLSearchParams({ limit: `${limit}`, ...after(last) })}`;
  return Response.json(items.slice(0, limit), { headers: { link: `<${next}>; rel="next"` } });
}
