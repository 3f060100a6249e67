import type { RunStatus } from "../../src/protocol/events.ts";
import { type RunSummary, summaryOf } from "../../src/protocol/run_result.ts";
import { oneLine } from "../../src/protocol/text.ts";
import { listRuns, revisionOf } from "../../src/service/queries.ts";
import type { Service } from "../../src/service/service.ts";
import { statusOf } from "../run/status.ts";
import { Feed } from "./feed.ts";

/** A change makes it read this many of the newest runs again, and all of them now and then. */
const NEWEST = 100;
const NEWEST_EVERY_MS = 500;
const ALL_EVERY_MS = 30_000;
const MAX_RUNS = 100_000;
/** Besides those of the runs that are working. */
const KEPT_FEEDS = 8;

export const STATES = ["waiting", "running", "stopped", "done"] as const;
export type State = typeof STATES[number];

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
  /** Oldest first. */
  readonly #listed = new Map<string, Listed>();
  /** The one last used is last. */
  readonly #feeds = new Map<string, Feed>();
  readonly #newest = { revision: "", atMs: -Infinity };
  readonly #whole = { revision: "", atMs: -Infinity };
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
    const isDue = (last: { revision: string; atMs: number }, everyMs: number): boolean =>
      last.revision !== revision && Date.now() - last.atMs >= everyMs &&
      Boolean(Object.assign(last, { revision, atMs: Date.now() }));
    const limit = isDue(this.#whole, ALL_EVERY_MS) ? MAX_RUNS : isDue(this.#newest, NEWEST_EVERY_MS) ? NEWEST : 0;
    if (limit > 0) this.#read(limit);
    else if (revision === this.#revision) return;
    this.#revision = revision;

    const idle = [...this.#feeds].filter(([, { view }]) => view.status !== "running");
    for (const [id] of idle.slice(0, -KEPT_FEEDS)) this.#feeds.delete(id);
    for (const feed of [...this.#feeds.values()]) {
      await feed.catchUp();
      if (this.#listed.has(feed.view.id)) this.#put({ ...summaryOf(feed.view), status: statusOf(feed.view) });
    }
    this.#arrange();
  }

  #read(limit: number): void {
    for (const run of listRuns(this.service, { limit }).reverse()) {
      // Only its journal tells whether a run that has a process is waiting for an answer.
      this.#put(run.status === "running" ? { ...run, status: statusOf(this.feed(run.id).view) } : run);
    }
    this.#arrange();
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
    const runs = [...this.#listed.values()].reverse();
    const { waiting = [], running = [] } = this.byState = Object.groupBy(runs, ({ state }) => state);
    this.all = [...waiting, ...running, ...runs.filter(({ state }) => state === "stopped" || state === "done")];
  }
}
