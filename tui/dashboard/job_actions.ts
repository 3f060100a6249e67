/** What can be done to a job from the dashboard. */
import { runJobHere } from "../../src/service/firing/tick.ts";
import {
  acceptJob,
  declineJob,
  describeNext,
  type JobSummary,
  pauseJob,
  proposalFor,
  resumeJob,
} from "../../src/service/jobs/jobs.ts";
import { cardRows } from "../run/cards.ts";
import { span } from "../text/rows.ts";
import { Confirmation } from "../widgets/dialog.ts";
import type { Binding } from "../widgets/keys.ts";
import { attempt } from "./actions.ts";
import type { Desk } from "./pane.ts";

type Action = (desk: Desk, job: JobSummary) => void | Promise<void>;

/** Only those that apply to the job as it is now. */
export function jobBindings(desk: Desk, job: JobSummary): Binding[] {
  const { status, repair_offered } = job;
  const when = (applies: boolean, key: string, label: string, act: Action): Binding[] =>
    applies ? [{ keys: [key], label, run: () => attempt(desk, Promise.try(act, desk, job)) }] : [];
  return [
    ...when(status === "draft" || repair_offered, "a", "accept", accept),
    ...when(status === "active", "p", "pause", pause),
    ...when(status === "paused", "r", "resume", resume),
    ...when(status !== "draft", "f", "fire now", fire),
  ];
}

function pause(desk: Desk, { id, name }: JobSummary): void {
  pauseJob(desk.service, id);
  desk.say({ tone: "plain", text: `Paused ${name}. Slots that pass meanwhile are skipped.` });
}

function resume(desk: Desk, { id, name }: JobSummary): void {
  desk.say({ tone: "good", text: `Resumed ${name}. Next: ${describeNext(resumeJob(desk.service, id)).text}` });
}

function fire(desk: Desk, { id, name, task }: JobSummary): void {
  desk.ask(
    new Confirmation({
      title: `Fire ${name} now?`,
      details: [[span(task)], [span("It runs the pinned plan here, and uses up no slot.", "quiet")]],
      action: "fire it",
      confirm: () => attempt(desk, desk.owned.drive((watch) => runJobHere(desk.service, id, watch))),
    }),
  );
}

async function accept(desk: Desk, { id, name, status }: JobSummary): Promise<void> {
  const { service } = desk;
  const { view, lines } = await proposalFor(service, id);
  const isNew = status === "draft";
  const pin = async (): Promise<void> => {
    const next = describeNext(await acceptJob(service, id, view.id)).text;
    desk.say({ tone: "good", text: `${isNew ? "Added" : "Pinned the new plan to"} ${name}. Next: ${next}` });
  };
  desk.ask(
    new Confirmation({
      title: isNew ? `Add job ${name}?` : `Replace the plan of ${name}?`,
      details: cardRows(lines),
      action: isNew ? "add it" : "pin it",
      confirm: () => attempt(desk, pin()),
      // The dry run that was made to show a repair would otherwise wait in the inbox. The offer stays.
      refuse: isNew ? undefined : () => attempt(desk, declineJob(service, id)),
    }),
  );
}
