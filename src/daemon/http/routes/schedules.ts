import * as z from "zod";
import { Count, Text } from "../../../config/fields.ts";
import { readWhen, readZone } from "../../../schedule/when.ts";
import { JOB_VALUES } from "../../../service/firing/request.ts";
import * as jobs from "../../../service/jobs/jobs.ts";
import { readWindow } from "../../../service/jobs/checks.ts";
import { HttpError, inField } from "../errors.ts";
import { describeProposal, HistoryRow, Job, Notify, ProposedJob } from "../job_schemas.ts";
import { type Route, route } from "../route.ts";
import { describeRun, Run } from "../run_schemas.ts";
import { waitForStop, WaitSeconds } from "../wait.ts";
import { withRequest, Work } from "../work.ts";

export const SCHEDULE_ROUTES: Route[] = [
  route({
    method: "POST",
    path: "/api/schedules",
    name: "planJob",
    summary: "Plan a scheduled job",
    description:
      "The job is a draft, and never fires, until its plan is approved. If planning fails, the status is 422.",
    access: "sudo",
    body: Work.extend({
      when: Text.describe("Cron, an interval such as every 15m, or a date and time."),
      tz: Text.optional().describe("An IANA zone. By default the daemon's."),
      name: Text.optional(),
      catch_up: Text.optional().describe("How late a slot may still fire, such as 90m."),
      notify: Notify.optional(),
    }),
    statuses: { 201: "The draft, with its plan." },
    result: ProposedJob,
    async handle({ service, daemon, body: { when, tz, name, catch_up: catchUp, notify, ...work } }) {
      const zone = await inField("tz", () => readZone(tz));
      await inField("when", () => readWhen(when, zone, service.clock.now()));
      await inField("catch_up", () => readWindow(catchUp));
      const [terms, watch] = [{ when, zone, name, catchUp, notify }, { attended: false, signal: daemon.signal }];
      const { view, proposal } = await withRequest(
        service,
        work,
        (run) => jobs.planJob(service, { ...terms, run }, watch),
        JOB_VALUES,
      );
      if (!proposal) throw new HttpError(422, `No job was added. ${view.stop?.error ?? ""}`);
      return describeProposal(proposal);
    },
  }),
  route({
    method: "POST",
    path: "/api/schedules/{name}/propose",
    name: "proposePlan",
    summary: "Get the plan that waits for approval: a draft's, or one that a repair suggests",
    access: "sudo",
    result: ProposedJob,
    handle: async ({ service, param }) => describeProposal(await jobs.proposalFor(service, param("name"))),
  }),
  route({
    method: "POST",
    path: "/api/schedules/{name}/approve",
    name: "approveJob",
    summary: "Pin a proposed plan to its job",
    access: "sudo",
    body: z.object({ proposal: Text.describe("From the answer that showed the plan.") }),
    result: Job,
    handle: ({ service, param, body }) => jobs.acceptJob(service, param("name"), body.proposal),
  }),
  route({
    method: "GET",
    path: "/api/schedules",
    name: "listJobs",
    summary: "List the scheduled jobs",
    access: "sudo",
    result: z.array(Job),
    handle: ({ service }) => jobs.listJobs(service),
  }),
  jobRoute("GET", "", "getJob", "Get a job, by its name or id", jobs.viewJob),
  jobRoute("POST", "/pause", "pauseJob", "Pause a job", jobs.pauseJob),
  jobRoute("POST", "/resume", "resumeJob", "Resume a job", jobs.resumeJob),
  jobRoute("DELETE", "", "removeJob", "Remove a job or a draft, and keep its runs", jobs.removeJob),
  route({
    method: "GET",
    path: "/api/schedules/{name}/history",
    name: "getJobHistory",
    summary: "List a job's firings and missed slots, newest first",
    access: "sudo",
    query: z.object({ limit: Count.max(1000).default(50) }),
    result: z.array(HistoryRow),
    handle: ({ service, param, query }) => jobs.jobHistory(service, { job: param("name"), limit: query.limit }),
  }),
  route({
    method: "POST",
    path: "/api/schedules/{name}/run",
    name: "runJob",
    summary: "Fire a job now",
    access: "sudo",
    query: z.object({ wait: WaitSeconds.default(0).describe("Seconds to wait for the run to stop.") }),
    statuses: { 201: "The firing's run." },
    result: Run,
    async handle(call) {
      const id = await jobs.runJobNow(call.service, call.param("name"));
      await waitForStop(call, id, call.query.wait);
      return describeRun(call.service, id);
    },
  }),
];

function jobRoute(
  method: Route["method"],
  suffix: string,
  name: string,
  summary: string,
  command: typeof jobs.viewJob | typeof jobs.removeJob,
): Route {
  return route({
    method,
    path: `/api/schedules/{name}${suffix}`,
    name,
    summary,
    access: "sudo",
    result: Job,
    handle: ({ service, param }) => command(service, param("name")),
  });
}
