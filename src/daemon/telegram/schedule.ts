/** /schedule. Jobs are added on the command line, because planning one would hold up the chat's other messages. */
import { InputError } from "../../protocol/errors.ts";
import * as jobs from "../../service/jobs/jobs.ts";
import type { Asked } from "./tasks.ts";

const ADDING = 'Add one on the computer, with: agentcore schedule add "weekdays at 07:30" "task"';

export async function schedule(asked: Asked, [action = "list", ...name]: string[]): Promise<string> {
  const { service } = asked;
  if (action === "list") return jobs.listJobs(service).map(describe).join("\n\n") || `There are no jobs. ${ADDING}`;
  if (name.length === 0 || !["pause", "resume", "run"].includes(action)) {
    throw new InputError(`Say /schedule, or /schedule with pause, resume or run and a job's name. ${ADDING}`);
  }
  const job = jobs.viewJob(service, name.join(" "));
  if (action === "run") return await runNow(asked, job);
  return describe((action === "pause" ? jobs.pauseJob : jobs.resumeJob)(service, job.id));
}

async function runNow({ service, receivedAt }: Asked, { id, name, last_firing }: jobs.JobSummary): Promise<string> {
  // If the daemon died before it could answer, this message has had its firing.
  const earlier = last_firing?.slots === 0 && Date.parse(last_firing.slot) >= receivedAt && last_firing.run;
  return `${name} is queued: /status_${earlier || await jobs.runJobNow(service, id)}`;
}

function describe(job: jobs.JobSummary): string {
  const { id, name, status, last_firing } = job;
  const actions = status === "finished" ? ["run"] : [status === "paused" ? "resume" : "pause", "run"];
  return [
    `${name} (${status})`,
    ...jobs.describeJob(job),
    ...last_firing ? [`Last: ${jobs.describeOutcome(last_firing).text}`] : [],
    actions.map((action) => `/schedule_${action}_${id}`).join(" · "),
  ].join("\n");
}
