/** /schedule. Jobs are added, changed and removed by asking, which is the `schedule` tool's work. */
import { InputError } from "../base/errors.ts";
import * as jobs from "../service/jobs.ts";
import type { UserMessage } from "./user_message.ts";

const ADDING = 'To add, change or remove one, just ask, as in "remind me tomorrow at 9 to call the dentist".';

export async function schedule(asked: UserMessage, [action = "list", ...name]: string[]): Promise<string> {
  const { service } = asked;
  if (action === "list") {
    const current = jobs.listJobs(service).filter(({ status, reminder }) => status !== "finished" || reminder === null);
    return current.map(describe).join("\n\n") || `There are no jobs. ${ADDING}`;
  }
  if (["remove", "delete", "rm"].includes(action) && name.length > 0) {
    throw new InputError(`To remove it, write: remove the job ${jobs.viewJob(service, name.join(" ")).name}`);
  }
  if (name.length === 0 || !["pause", "resume", "run"].includes(action)) {
    throw new InputError(`Say /schedule, or /schedule with pause, resume or run and a job's name. ${ADDING}`);
  }
  const job = jobs.viewJob(service, name.join(" "));
  if (action === "run") return await runNow(asked, job);
  return describe((action === "pause" ? jobs.pauseJob : jobs.resumeJob)(service, job.id));
}

async function runNow(
  { service, receivedAt }: UserMessage,
  { id, name, last_firing }: jobs.JobSummary,
): Promise<string> {
  // If the daemon died before it could answer, this message has already started a job run.
  const earlier = last_firing?.slots === 0 && Date.parse(last_firing.slot) >= receivedAt && last_firing.run;
  return `${name} is queued: /status_${earlier || await jobs.runJobNow(service, id)}`;
}

function describe(job: jobs.JobSummary): string {
  const { id, name, status, last_firing } = job;
  const actions = [status !== "finished" && (status === "paused" ? "resume" : "pause"), job.reminder === null && "run"]
    .filter(Boolean);
  return [
    `${name} (${status})`,
    jobs.describeWork(job),
    ...jobs.describeJob(job),
    ...last_firing ? [`Last: ${jobs.describeOutcome(last_firing).text}`] : [],
    actions.map((action) => `/schedule_${action}_${id}`).join(" · "),
  ].join("\n");
}
