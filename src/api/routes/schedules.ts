import * as z from "zod";
import { InputError } from "../../base/errors.ts";
import { Count, Text } from "../../service/inputs.ts";
import * as jobs from "../../service/jobs.ts";
import { jobsToApprove } from "../../service/overview.ts";
import type { Service } from "../../service/service.ts";
import { HttpError, inField } from "../errors.ts";
import { type ApiRoute, route } from "../route.ts";
import { Run } from "../run_schemas.ts";
import { describeAfterWait, WaitSeconds } from "../wait.ts";
import { withRequest, Work } from "../work.ts";

const ProposedJob = jobs.JobTerms.extend({
  proposal: z.string().describe("Give this to approve the plan."),
  lines: z.array(z.string()).describe("The terms in words, to show to the person who approves."),
});

function describeProposal(proposal: jobs.Proposal): z.infer<typeof ProposedJob> {
  return { ...jobs.termsOf(proposal), proposal: proposal.id, lines: proposal.lines };
}

export const SCHEDULE_ROUTES: ApiRoute[] = [
  route({
    method: "POST",
    path: "/api/schedules",
    name: "planJob",
    summary: "Plan a scheduled job",
    description:
      "The job is a draft, and never runs, until its plan is approved. If planning fails, the status is 422.",
    access: "sudo",
    body: Work.extend({
      when: Text.describe("Cron, an interval such as every 15m, or a date and time."),
      tz: Text.optional().describe("An IANA zone. By default the daemon's."),
      name: Text.optional(),
      reminder: Text.optional().describe("A text to send as it is, in place of a goal. No model is called."),
      catch_up: Text.optional().describe("How late a slot may still run, such as 90m."),
      notify: jobs.JobSummary.shape.notify.optional(),
    }),
    statuses: { 201: "The draft, with its plan." },
    result: ProposedJob,
    async handle({ service, daemon, body: { when, tz, name, catch_up: catchUp, notify, reminder, ...work } }) {
      const zone = await inField("tz", () => jobs.readZone(tz));
      await inField("when", () => jobs.readWhen(when, zone, service.clock.now()));
      await inField("catch_up", () => jobs.readWindow(catchUp));
      const [terms, watch] = [{ when, zone, name, catchUp, notify }, { attended: false, signal: daemon.signal }];
      const { view, proposal } = reminder !== undefined
        ? await inField("reminder", () => planReminder(service, { ...terms, reminder }, work))
        : await withRequest(
          service,
          work,
          (run) => jobs.planJob(service, { ...terms, run }, watch),
          jobs.JOB_VALUES,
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
    result: jobs.JobSummary,
    handle: ({ service, param, body }) => jobs.acceptJob(service, param("name"), body.proposal),
  }),
  route({
    method: "POST",
    path: "/api/schedules/{name}/decline",
    name: "declineJob",
    summary: "Decline what waits for approval. A draft is removed, and a job stays as it is",
    access: "sudo",
    statuses: { 204: "Declined." },
    handle: ({ service, param }) => jobs.declineJob(service, param("name")),
  }),
  route({
    method: "GET",
    path: "/api/schedules",
    name: "listJobs",
    summary: "List the scheduled jobs",
    access: "sudo",
    query: z.object({
      proposed: z.enum(["1"]).optional().describe("List the drafts and the jobs whose change waits for approval."),
    }),
    result: z.array(jobs.JobSummary),
    handle: ({ service, query }) => query.proposed ? jobsToApprove(service) : jobs.listJobs(service),
  }),
  jobRoute("GET", "", "getJob", "Get a job, by its name or id", jobs.viewJob),
  jobRoute("POST", "/pause", "pauseJob", "Pause a job", jobs.pauseJob),
  jobRoute("POST", "/resume", "resumeJob", "Resume a job", jobs.resumeJob),
  jobRoute("DELETE", "", "removeJob", "Remove a job or a draft, and keep its runs", jobs.removeJob),
  route({
    method: "GET",
    path: "/api/schedules/{name}/history",
    name: "getJobHistory",
    summary: "List a job's runs and missed slots, newest first",
    access: "sudo",
    query: z.object({ limit: Count.max(1000).default(50) }),
    result: z.array(jobs.HistoryRow),
    handle: ({ service, param, query }) => jobs.jobHistory(service, { job: param("name"), limit: query.limit }),
  }),
  route({
    method: "POST",
    path: "/api/schedules/{name}/run",
    name: "runJob",
    summary: "Run a job now",
    access: "sudo",
    query: z.object({ wait: WaitSeconds.default(0).describe("Seconds to wait for the run to stop.") }),
    statuses: { 201: "The job run." },
    result: Run,
    handle: async (call) =>
      describeAfterWait(call, await jobs.runJobNow(call.service, call.param("name")), call.query.wait),
  }),
];

function planReminder(service: Service, terms: Omit<jobs.JobRequest, "run">, work: object): Promise<jobs.Proposed> {
  const [other] = Object.keys(work);
  if (other) throw new InputError(`A reminder only sends its text. Leave out ${other}.`);
  return jobs.planJob(service, { ...terms, run: { cwd: "" } });
}

function jobRoute(
  method: ApiRoute["method"],
  suffix: string,
  name: string,
  summary: string,
  command: typeof jobs.viewJob | typeof jobs.removeJob,
): ApiRoute {
  return route({
    method,
    path: `/api/schedules/{name}${suffix}`,
    name,
    summary,
    access: "sudo",
    result: jobs.JobSummary,
    handle: ({ service, param }) => command(service, param("name")),
  });
}
