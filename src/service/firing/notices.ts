/** What a job's user is told. A notice is added in the transaction that records its cause, so neither is had alone. */
import { describeCard } from "../../protocol/describe_card.ts";
import { nextStep } from "../../protocol/describe_entry.ts";
import type { RunView } from "../../protocol/run_view.ts";
import { count, paragraphs } from "../../protocol/text.ts";
import { OWNER } from "../../protocol/user.ts";
import type { Stretch } from "../../schedule/slots.ts";
import { describeSlot } from "../../schedule/words.ts";
import { type HistoryEntry, type Job, keyOf } from "../../store/jobs.ts";
import { jobsOf } from "../jobs/access.ts";
import { commandFor } from "../jobs/words.ts";
import type { Service } from "../service.ts";
import { changedLines } from "./news.ts";

export function noticeDone(
  service: Service,
  job: Job,
  firing: HistoryEntry,
  { view, offersPlan }: { view: RunView; offersPlan: boolean },
): void {
  // Whoever was asked for an approval, or told of a failure, hears the end of it too.
  const wasTold = jobsOf(service).noticesOf(firing).length > 0;
  if (job.notify !== "always" && !firing.changed && !offersPlan && !wasTold) return;
  const offer = offersPlan &&
    `It had to be repaired. To see the repaired plan and pin it: \`${commandFor("accept", job)}\``;
  const news = changedLines(view) || view.stop?.answer || "Done, with no output.";
  add(service, job, firing, "done", paragraphs(`**${job.name}**`, news, offer));
}

/** Every rule tells of a failure, which would otherwise look just like no news. */
export function noticeFailed(
  service: Service,
  job: Job,
  firing: HistoryEntry,
  { error, pauses }: { error: string; pauses: boolean },
): void {
  const pause = pauses && `${job.paused} To go on: \`${commandFor("resume", job)}\``;
  add(service, job, firing, `failed/${firing.seq}`, paragraphs(`**${job.name}** failed.`, error, pause));
}

export function noticeWaiting(service: Service, job: Job, firing: HistoryEntry, view: RunView): void {
  const approvals = [...view.approvals.values()];
  const text = paragraphs(
    `**${job.name}** waits for your approval, and skips its slots until you answer.`,
    ...approvals.map((approval) => describeCard(approval, view).title),
    nextStep(view),
  );
  add(service, job, firing, `waiting/${approvals.at(-1)?.id}`, text);
}

/** For slots that were missed with no firing to make up for them. A watch on change just looks again next time. */
export function noticeMissed(service: Service, job: Job, entry: HistoryEntry, missed: Stretch): void {
  if (job.notify === "change" && job.nextMs !== undefined) return;
  const which = missed.count > 1 ? `${count(missed.count, "slot")}, the last` : "its slot";
  const text = `**${job.name}** missed ${which} on ${describeSlot(missed.lastMs, job.zone)}, and it is too late to ` +
    `catch up. To run it now: \`${commandFor("run", job)}\``;
  add(service, job, entry, `missed/${missed.lastMs}`, text);
}

/** It goes to the owner, since the job's own user may be gone. */
export function noticePaused({ store, clock }: Service, job: Job, problem: string): void {
  const key = `job/${job.id}/paused/${clock.now()}`;
  store.outbox.add({ key, user: OWNER.id, text: `**${job.name}** has been paused. ${problem}` });
}

function add({ store }: Service, job: Job, entry: HistoryEntry, about: string, text: string): void {
  store.outbox.add({ key: keyOf(entry) + about, user: job.user, text, run: entry.run });
}
