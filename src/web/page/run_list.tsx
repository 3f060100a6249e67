import { type ReactNode, useEffect, useState } from "react";
import { messageOf } from "../../protocol/errors.ts";
import type { RunSummary } from "../../protocol/run_result.ts";
import { printable } from "../../protocol/terminal_text.ts";
import { formatAge, formatUsd } from "../../protocol/text.ts";
import { addressOfRun } from "./address.ts";
import { api } from "./api.ts";
import { Problem, Status } from "./parts.tsx";

const PAGE_SIZE = 30;
const REFRESH_MS = 4000;

interface Runs {
  runs: RunSummary[];
  error?: string;
  refresh(): void;
  /** Absent at the ends of the list. */
  older?(): void;
  newer?(): void;
}

/** One page of runs. It is polled, since other programs start runs too. */
export function useRuns(): Runs {
  const [loaded, setLoaded] = useState<Pick<Runs, "runs" | "error">>({ runs: [] });
  const [cursors, setCursors] = useState<string[]>([]);
  const [refreshes, setRefreshes] = useState(0);

  useEffect(() => {
    let current = true;
    const load = (): Promise<unknown> =>
      api.runs(PAGE_SIZE + 1, cursors.at(-1)).then(
        (runs) => current && setLoaded({ runs }),
        (error) => current && setLoaded(({ runs }) => ({ runs, error: messageOf(error) })),
      );
    load();
    const timer = setInterval(() => document.hidden || load(), REFRESH_MS);
    return () => {
      current = false;
      clearInterval(timer);
    };
  }, [cursors, refreshes]);

  const last = loaded.runs.length > PAGE_SIZE ? loaded.runs[PAGE_SIZE - 1] : undefined;
  return {
    runs: loaded.runs.slice(0, PAGE_SIZE),
    error: loaded.error,
    refresh: () => setRefreshes((n) => n + 1),
    older: last && (() => setCursors([...cursors, last.id])),
    newer: cursors.length > 0 ? () => setCursors(cursors.slice(0, -1)) : undefined,
  };
}

export function RunList({ list: { runs, error, older, newer }, open }: { list: Runs; open?: string }): ReactNode {
  return (
    <nav className="runs" aria-label="Runs">
      <h2>Runs</h2>
      <Problem text={error} />
      {runs.length === 0 && !error && <p className="quiet">None yet.</p>}
      {runs.map((run) => (
        <a key={run.id} href={addressOfRun(run.id)} aria-current={run.id === open && "page"}>
          <span className="task">{printable(run.task)}</span>
          <small>
            <Status status={run.status} />
            <span className="quiet">{factsOf(run)}</span>
          </small>
        </a>
      ))}
      <div className="buttons">
        {newer && <button type="button" onClick={newer}>Newer</button>}
        {older && <button type="button" onClick={older}>Older</button>}
      </div>
    </nav>
  );
}

function factsOf({ parent, undone, cost_usd, created_at }: RunSummary): string {
  const age = formatAge(Date.now() - Date.parse(created_at));
  return [parent && "fork", undone && "undone", cost_usd > 0 && formatUsd(cost_usd), age].filter(Boolean).join(" · ");
}
