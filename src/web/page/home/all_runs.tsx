/** Every run, a page at a time. The filter is in the address, so it outlives a look at a run and can be bookmarked. */
import { type ReactNode, useEffect, useRef, useState } from "react";
import type { JobSummary } from "../../../service/jobs.ts";
import { type PageAddress, replaceAddress } from "../address.ts";
import { api } from "../api.ts";
import { RunRow } from "../run_list.tsx";
import { useLoaded } from "../use_loaded.ts";
import { Panel } from "./panel.tsx";

const PAGE_SIZE = 30;

export const STATUS_FILTERS = {
  "Any status": "",
  Open: "planned,waiting,running",
  Failed: "failed,budget,interrupted",
  Done: "done",
  Cancelled: "cancelled",
};

export function AllRuns(
  { filter, jobs, seesOthers }: { filter: PageAddress; jobs: JobSummary[]; seesOthers: boolean },
): ReactNode {
  const { status = "", search = "", job = "", user = "" } = filter;
  const query = { status, job, search: search.trim(), user: user.trim() };
  const key = JSON.stringify(query);
  const [paging, setPaging] = useState({ key, cursors: [] as string[] });
  const cursors = paging.key === key ? paging.cursors : [];
  const before = cursors.at(-1);
  const { data, error } = useLoaded(() => api.runs(PAGE_SIZE + 1, { ...query, before }), [key, before], { live: true });
  const last = data && data.length > PAGE_SIZE ? data[PAGE_SIZE - 1] : undefined;
  const set = (change: PageAddress): void => replaceAddress({ ...filter, ...change });
  const isFiltered = Object.values(query).some(Boolean);

  const panel = useRef<HTMLElement>(null);
  const hasLoaded = data !== undefined;
  // A link to a job's runs must show them, though they are far down the page.
  useEffect(() => {
    if (job || before) panel.current?.scrollIntoView();
  }, [job, before, hasLoaded]);

  return (
    <Panel title="What ran" className="all-runs" error={error} ref={panel}>
      <search className="filters">
        <input
          type="search"
          aria-label="Search"
          placeholder="Search tasks and ids"
          maxLength={500}
          value={search}
          onChange={({ target }) => set({ search: target.value })}
        />
        <select aria-label="Status" value={status} onChange={({ target }) => set({ status: target.value })}>
          {Object.entries(STATUS_FILTERS).map(([name, value]) => <option key={name} value={value}>{name}</option>)}
        </select>
        {jobs.length > 0 && (
          <select aria-label="Job" value={job} onChange={({ target }) => set({ job: target.value })}>
            <option value="">Any job</option>
            {jobs.map(({ id, name }) => <option key={id} value={id}>{name}</option>)}
          </select>
        )}
        {seesOthers && (
          <input
            aria-label="User"
            placeholder="Any user"
            autoCapitalize="off"
            value={user}
            onChange={({ target }) => set({ user: target.value })}
          />
        )}
      </search>
      <nav aria-label="Runs">{data?.slice(0, PAGE_SIZE).map((run) => <RunRow key={run.id} run={run} />)}</nav>
      {data?.length === 0 && <p className="quiet">{isFiltered ? "No run matches." : "None yet."}</p>}
      <div className="buttons">
        {before && (
          <button type="button" onClick={() => setPaging({ key, cursors: cursors.slice(0, -1) })}>Newer</button>
        )}
        {last && (
          <button type="button" onClick={() => setPaging({ key, cursors: [...cursors, last.id] })}>
            Older
          </button>
        )}
        {isFiltered && (
          <button type="button" className="link" onClick={() => replaceAddress({})}>Clear the filters</button>
        )}
      </div>
    </Panel>
  );
}
