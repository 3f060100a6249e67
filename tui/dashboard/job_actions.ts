/** What can be done to a job from the dashboard. */
import * as jobs from "../../src/service/jobs.ts";
import { cardRows } from "../run/cards.ts";
import { span } from "../text/rows.ts";
import { confirmation } from "../widgets/dialog.ts";
import { bindIf, type Binding } from "../widgets/keys.ts";
import { attempt } from "./actions.ts";
import type { PaneHost } from "./pane.ts";

type JobAction = (host: PaneHost, job: jobs.JobSummary) => void | Promise<void>;

/** Only those that apply to the job as it is now. */
export function jobBindings(host: PaneHost, job: jobs.JobSummary): Binding[] {
  const { status, repair_offered } = job;
  const when = (applies: boolean, key: string, label: string, act: JobAction): Binding[] =>
    bindIf(applies, key, label, () => attempt(host, Promise.try(act, host, job)));
  return [
    ...when(status === "draft" || repair_offered, "a", "accept", accept),
    ...when(status === "active", "p", "pause", pause),
    ...when(status === "paused", "r", "resume", resume),
    ...when(status !== "draft", "f", "run now", runNow),
  ];
}

function pause(host: PaneHost, { id, name }: jobs.JobSummary): void {
  jobs.pauseJob(host.service, id);
  host.say({ tone: "plain", text: `Paused ${name}. Slots that pass meanwhile are skipped.` });
}

function resume(host: PaneHost, { id, name }: jobs.JobSummary): void {
  host.say({
    tone: "good",
    text: `Resumed ${name}. Next: ${jobs.describeNext(jobs.resumeJob(host.service, id)).text}`,
  });
}

function runNow(host: PaneHost, { id, name, task }: jobs.JobSummary): void {
  host.ask(confirmation({
    title: `Run ${name} now?`,
    details: [[span(task)], [span("It runs the pinned plan here, and uses up no slot.", "quiet")]],
    action: "run it",
    confirm: () => attempt(host, host.owned.drive((watch) => jobs.runJobHere(host.service, id, watch))),
  }));
}

async function accept(host: PaneHost, { id, name, status }: jobs.JobSummary): Promise<void> {
  const { service } = host;
  const { id: proposal, lines } = await jobs.proposalFor(service, id);
  const isNew = status === "draft";
  const pin = async (): Promise<void> => {
    const next = jobs.describeNext(await jobs.acceptJob(service, id, proposal)).text;
    host.say({ tone: "good", text: `${isNew ? "Added" : "Pinned the new plan to"} ${name}. Next: ${next}` });
  };
  host.ask(confirmation({
    title: isNew ? `Add job ${name}?` : `Replace the plan of ${name}?`,
    details: cardRows(lines),
    action: isNew ? "add it" : "pin it",
    confirm: () => attempt(host, pin()),
    // The dry run that was made to show a repair would otherwise wait in the inbox. The offer stays.
    refuse: isNew ? undefined : () => attempt(host, jobs.declineJob(service, id)),
  }));
}
