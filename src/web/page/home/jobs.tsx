import { type ReactNode, useState } from "react";
import { printable, visible } from "../../../base/terminal_text.ts";
import { count } from "../../../base/text.ts";
import type { JobSummary } from "../../../service/jobs.ts";
import { linkTo } from "../address.ts";
import { api } from "../api.ts";
import { inPageWords, termsInPageWords } from "../page_words.ts";
import { ActionButton, Dotted, Hanging, Problem, Status, Time } from "../parts.tsx";
import { useAction } from "../use_action.ts";
import { announceChange, type Loaded } from "../use_loaded.ts";
import { Panel } from "./panel.tsx";

/** The next slot first. A job with none left is shown only while something is wrong with it. */
export function Scheduled({ jobs: { data, error } }: { jobs: Loaded<JobSummary[]> }): ReactNode {
  const shown = data?.filter(({ status, undelivered }) => status !== "finished" || undelivered > 0)
    .toSorted((a, b) => Number(!a.next_at) - Number(!b.next_at) || Date.parse(a.next_at!) - Date.parse(b.next_at!));
  return (
    <Panel title="Scheduled next" error={error}>
      {shown?.map((job) => <JobRow key={job.id} job={job} />)}
      {shown?.filter((job) => job.repair_offered).map((job) => <JobProposal key={job.id} job={job} />)}
      {shown?.length === 0 && <p className="quiet">Nothing is scheduled.</p>}
    </Panel>
  );
}

function JobRow({ job }: { job: JobSummary }): ReactNode {
  const { id, name, task, reminder, status, schedule, tz, next_at, last_firing: last } = job;
  const action = useAction();
  const button = (label: string, command: Parameters<typeof api.commandJob>[1]): ReactNode => (
    <ActionButton
      key={command}
      className="link"
      aria-label={`${label}: ${name}`}
      action={action}
      work={() => api.commandJob(id, command).then(announceChange)}
    >
      {label}
    </ActionButton>
  );
  return (
    <div className="row">
      <a className="task" href={linkTo({ job: id })}>{printable(name)}</a>
      {next_at ? <Time at={next_at} /> : <span className="badge">{status}</span>}
      <span className="detail">{reminder !== null && "Reminder: "}{printable(task)}</span>
      <Dotted
        items={[
          `${schedule} (${tz})`,
          last?.run && last.status && (
            <a href={linkTo({ run: last.run })}>
              last <Status status={last.status} />
            </a>
          ),
        ]}
      />
      {troublesOf(job).map((line, index) => <span key={index} className="warning">{line}</span>)}
      {status !== "finished" && (
        <span className="buttons">
          {button("Run now", "run")}
          {status === "paused" ? button("Resume", "resume") : button("Pause", "pause")}
        </span>
      )}
      <Problem text={action.error} />
    </div>
  );
}

function troublesOf({ paused_because, down_since, undelivered }: JobSummary): ReactNode[] {
  return [
    paused_because && printable(inPageWords(paused_because)),
    down_since && (
      <>
        A site or a model has been down since <Time at={down_since} />. It keeps trying.
      </>
    ),
    undelivered > 0 && `${count(undelivered, "notice")} not delivered.`,
  ].filter(Boolean);
}

/** A job cannot be approved before its terms are shown. */
export function JobProposal({ job: { id, name, task, status, repair_offered } }: { job: JobSummary }): ReactNode {
  const [terms, setTerms] = useState<Awaited<ReturnType<typeof api.proposal>>>();
  const action = useAction();
  const what = status === "draft"
    ? "A new job"
    : repair_offered
    ? "A repaired plan for the job"
    : "A change to the job";

  async function answer(sent: Promise<unknown>): Promise<void> {
    // After a refusal the terms may have changed, and must be read again.
    await sent.finally(() => setTerms(undefined));
    announceChange();
  }

  return (
    <div className="row">
      <span className="task">{what}: {printable(name)}</span>
      {!terms && (
        <ActionButton
          className="link"
          aria-label={`Review ${name}`}
          action={action}
          work={() => api.proposal(id).then(setTerms)}
        >
          Review
        </ActionButton>
      )}
      <span className="detail">{printable(task)}</span>
      {terms && (
        <section className="card" aria-label={`${what}: ${name}`}>
          <Hanging lines={terms.lines.flatMap((line) => visible(line).split("\n")).map(termsInPageWords)} />
          <div className="buttons">
            <ActionButton className="primary" action={action} work={() => answer(api.approveJob(id, terms.proposal))}>
              Approve the job
            </ActionButton>
            <ActionButton action={action} work={() => answer(api.commandJob(id, "decline"))}>Decline</ActionButton>
          </div>
        </section>
      )}
      <Problem text={action.error} />
    </div>
  );
}
