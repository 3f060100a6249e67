import type { RunStatus } from "../../src/protocol/events.ts";
import { type RunSummary, summaryOf } from "../../src/protocol/run_result.ts";
import { oneLine } from "../../src/protocol/text.ts";
import { listRuns, revisionOf } from "../../src/service/queries.ts";
import type { Service } from "../../src/service/service.ts";
import { statusOf } from "../run/status.ts";
import { Feed } from "./feed.ts";

/** After a change, the newest runs are read again at once. The rest follow a page a tick, so that no key has to wait. */
const NEWEST = 50;
const NEWEST_EVERY_MS = 300;
const PAGE = 500;
const PAGES_EVERY_MS = 5000;
const MAX_RUNS = 100_000;
/** Besides those of the runs that are working. */
const KEPT_FEEDS = 8;

export const STATES = ["waiting", "running", "stopped", "done"] as const;
type State = typeof STATES[number];

/** A run as the board needs it. It leaves out the answer, so that thousands take little memory. */
export interface Listed {
  id: string;
  status: RunStatus;
  state: State;
  task: string;
  costUsd: number;
  createdAt: number;
  undone: boolean;
  isFork: boolean;
}

export function listedOf({ id, status, task, cost_usd: costUsd, created_at, undone, parent }: RunSummary): Listed {
  const asks = (status === "waiting" || status === "planned") && !undone;
  const state = asks ? "waiting" : status === "running" || status === "done" ? status : "stopped";
  const createdAt = Date.parse(created_at);
  return { id, status, state, task: oneLine(task, task.length), costUsd, createdAt, undone, isFork: parent !== null };
}

/** The runs of every process. */
export class RunIndex {
  /** Those that wait, those that work, and the rest, each newest first. It is a new array after every change. */
  all: Listed[] = [];
  byState: Partial<Record<State, Listed[]>> = {};
  readonly #listed = new Map<string, Listed>();
  /** The one last used is last. */
  readonly #feeds = new Map<string, Feed>();
  readonly #newest = new Pace(NEWEST_EVERY_MS);
  readonly #pages = new Pace(PAGES_EVERY_MS);
  /** The run at which the last page ended, while there are more to read. */
  #before?: string;
  #revision = "";
  #changed = false;

  constructor(private readonly service: Service, private readonly onError: (error: unknown) => void) {}

  feed(id: string): Feed {
    const known = this.#feeds.get(id);
    const feed = known ?? new Feed(this.service, id);
    if (!known) feed.catchUp().catch(this.onError);
    this.#feeds.delete(id);
    this.#feeds.set(id, feed);
    return feed;
  }

  async poll(): Promise<void> {
    const revision = revisionOf(this.service);
    if (this.#listed.size === 0) this.#read({ limit: MAX_RUNS });
    else if (this.#newest.isDue(revision)) this.#read({ limit: NEWEST });
    else if (this.#before || this.#pages.isDue(revision)) {
      this.#before = this.#read({ limit: PAGE, before: this.#before });
    }
    if (revision === this.#revision) return;
    this.#revision = revision;

    const idle = [...this.#feeds].filter(([, { view }]) => view.status !== "running");
    for (const [id] of idle.slice(0, -KEPT_FEEDS)) this.#feeds.delete(id);
    for (const feed of [...this.#feeds.values()]) {
      await feed.catchUp();
      if (this.#listed.has(feed.view.id)) this.#put({ ...summaryOf(feed.view), status: statusOf(feed.view) });
    }
    this.#arrange();
  }

  /** Returns the last run's id, if there may be more. */
  #read(filter: { limit: number; before?: string }): string | undefined {
    const runs = listRuns(this.service, filter);
    for (const run of runs) {
      // Only its journal tells whether a run that has a process is waiting for an answer.
      this.#put(run.status === "running" ? { ...run, status: statusOf(this.feed(run.id).view) } : run);
    }
    this.#arrange();
    return runs[filter.limit - 1]?.id;
  }

  #put(run: RunSummary): void {
    const old = this.#listed.get(run.id);
    const same = old?.status === run.status && old.costUsd === run.cost_usd && old.undone === run.undone;
    if (same) return;
    this.#listed.set(run.id, listedOf(run));
    this.#changed = true;
  }

  #arrange(): void {
    if (!this.#changed) return;
    this.#changed = false;
    const runs = [...this.#listed.values()].sort((a, b) => b.createdAt - a.createdAt);
    const { waiting = [], running = [] } = this.byState = Object.groupBy(runs, ({ state }) => state);
    this.all = [...waiting, ...running, ...runs.filter(({ state }) => state === "stopped" || state === "done")];
  }
}

/** Says when to read again: after a change, and not too often. */
class Pace {
  #revision = "";
  #atMs = -Infinity;

  constructor(private readonly everyMs: number) {}

  isDue(revision: string): boolean {
    if (revision === this.#revision || Math.abs(Date.now() - this.#atMs) < this.everyMs) return false;
    [this.#revision, this.#atMs] = [revision, Date.now()];
    return true;
  }
}
