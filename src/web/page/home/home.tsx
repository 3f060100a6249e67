/** The page for the morning: what waits, what failed, what is scheduled, what it cost and what ran. */
import { type ReactNode, useState } from "react";
import { DAY_MS } from "../../../base/time.ts";
import type { JobSummary } from "../../../service/jobs.ts";
import type { DetailedRun } from "../../../service/overview.ts";
import type { PageAddress } from "../address.ts";
import { api, type Viewer } from "../api.ts";
import { RunRow } from "../run_list.tsx";
import { type Loaded, useLoaded } from "../use_loaded.ts";
import { AllRuns, STATUS_FILTERS } from "./all_runs.tsx";
import { JobProposal, Scheduled } from "./jobs.tsx";
import { Panel } from "./panel.tsx";
import { Spending } from "./spending.tsx";

const MOST_OPEN_RUNS = 500;
const SHOWN_ROWS = 5;
const FAILURE_DAYS = 7;

interface Attention {
  waiting: DetailedRun[];
  /** Jobs that wait for approval. */
  jobs: JobSummary[];
}

/** What waits for an answer, however old it is. */
export function useAttention({ role }: Viewer): Loaded<Attention> {
  async function load(): Promise<Attention> {
    const [open, jobs] = await Promise.all([
      api.runs(MOST_OPEN_RUNS, { status: STATUS_FILTERS.Open }),
      role === "user" ? [] : api.jobsToApprove(),
    ]);
    const asking = open.filter(({ asks, job }) => asks.length > 0 && !job?.is_plan);
    // Work that is held up goes before plans that have not begun.
    return {
      waiting: asking.toSorted((a, b) => Number(a.status === "planned") - Number(b.status === "planned")),
      jobs,
    };
  }
  return useLoaded(load, [], { live: true });
}

export function Home(
  { viewer, attention, filter }: { viewer: Viewer; attention: Loaded<Attention>; filter: PageAddress },
): ReactNode {
  const hasJobs = viewer.role !== "user";
  const jobs = useLoaded(async () => hasJobs ? await api.jobs() : [], [], { live: true });
  const since = (): string => new Date(Date.now() - FAILURE_DAYS * DAY_MS).toISOString();
  const failed = useLoaded(() => api.runs(MOST_OPEN_RUNS, { status: STATUS_FILTERS.Failed, since: since() }), [], {
    live: true,
  });
  const { waiting = [], jobs: toApprove = [] } = attention.data ?? {};

  return (
    <main className="home">
      <div>
        <Panel title="Waiting for you" total={waiting.length + toApprove.length} tone="warning" error={attention.error}>
          <FirstRuns runs={waiting} />
          {toApprove.map((job) => <JobProposal key={job.id} job={job} />)}
          {attention.data && waiting.length + toApprove.length === 0 && <p className="quiet">Nothing waits.</p>}
        </Panel>
        <Panel
          title={`Failed in the last ${FAILURE_DAYS} days`}
          total={failed.data?.length}
          tone="bad"
          error={failed.error}
        >
          <FirstRuns runs={failed.data ?? []} />
          {failed.data?.length === 0 && <p className="quiet">Nothing failed.</p>}
        </Panel>
        <AllRuns filter={filter} jobs={jobs.data ?? []} seesOthers={viewer.role === "owner"} />
      </div>
      <div>
        {hasJobs && <Scheduled jobs={jobs} />}
        <Spending />
      </div>
    </main>
  );
}

function FirstRuns({ runs }: { runs: DetailedRun[] }): ReactNode {
  const [showsAll, setShowsAll] = useState(false);
  const shown = showsAll ? runs : runs.slice(0, SHOWN_ROWS);
  return (
    <>
      {shown.map((run) => <RunRow key={run.id} run={run} />)}
      {shown.length < runs.length && (
        <button type="button" className="link" onClick={() => setShowsAll(true)}>
          Show {runs.length - shown.length} more
        </button>
      )}
    </>
  );
}
