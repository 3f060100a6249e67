import type { ReactNode } from "react";
import { printable } from "../../base/terminal_text.ts";
import { count, formatAge, formatUsd, oneLine } from "../../base/text.ts";
import type { DetailedRun } from "../../service/overview.ts";
import { linkTo } from "./address.ts";
import { inPageWords } from "./page_words.ts";
import { Dotted, Problem, Status, Time, Unchecked } from "./parts.tsx";
import type { Loaded } from "./use_loaded.ts";

const DETAIL_CHARS = 240;

/** The short list beside an open run. */
export function RecentRuns(
  { runs: { data = [], error }, open }: { runs: Loaded<DetailedRun[]>; open: string },
): ReactNode {
  return (
    <nav className="runs" aria-label="Runs">
      <h2>Recent runs</h2>
      <Problem text={error} />
      {data.map((run) => (
        <a key={run.id} href={linkTo({ run: run.id })} aria-current={run.id === open && "page"}>
          <span className="task">{printable(run.task)}</span>
          <small>
            <StatusOf run={run} />
            <Dotted
              items={[run.parent && "fork", run.undone && "undone", formatAge(Date.now() - Date.parse(run.created_at))]}
            />
          </small>
        </a>
      ))}
    </nav>
  );
}

/** A run on the home page, with what it asks, why it failed or what it answered. */
export function RunRow({ run }: { run: DetailedRun }): ReactNode {
  const { id, task, asks, error, answer, job, user, parent, undone, files, cost_usd, created_at } = run;
  const detail = asks.join(" ") || inPageWords(error ?? "") || answer;
  return (
    <a className="row" href={linkTo({ run: id })}>
      <span className="task">{printable(task)}</span>
      <StatusOf run={run} />
      {detail && <span className="detail">{printable(oneLine(detail, DETAIL_CHARS))}</span>}
      <Dotted
        items={[
          <Time key="time" at={created_at} />,
          job && (job.name ? `job ${printable(job.name)}` : "a removed job"),
          user,
          parent && "fork",
          files.length > 0 && count(files.length, "file"),
          undone && "undone",
          cost_usd > 0 && formatUsd(cost_usd),
        ]}
      />
    </a>
  );
}

function StatusOf({ run: { status, asks, audit } }: { run: DetailedRun }): ReactNode {
  return (
    <span className="state">
      <Unchecked status={status} audit={audit} />
      <Status status={status === "running" && asks.length > 0 ? "waiting" : status} />
    </span>
  );
}
