import { formatAge, formatUsd, oneLine } from "../../src/base/text.ts";
import { STATUS_LOOKS, VERDICT_WORDS } from "../../src/protocol/describe_entry.ts";
import type { RunStatus } from "../../src/protocol/events.ts";
import { type RunSummary, summaryOf } from "../../src/protocol/run_result.ts";
import { listRuns, revisionOf } from "../../src/service/history.ts";
import type { Service } from "../../src/service/service.ts";
import { markOf, statusOf } from "../run/status.ts";
import { cellsOf, fit, span, type SpanStyle, spread, type StyledSpan, type TextRow } from "../text/rows.ts";
import { RunJournal } from "./feed.ts";

/** After a change, the newest runs are read again at once. The rest follow a page a tick, so that no key has to wait. */
const NEWEST = 50;
const NEWEST_EVERY_MS = 300;
const PAGE = 500;
const PAGES_EVERY_MS = 5000;
const MAX_RUNS = 100_000;
/** This does not count the feeds of runs that are working. */
const KEPT_FEEDS = 8;
/** In a narrower row, the task needs the space more than the id does. */
const WITH_ID_CELLS = 100;
const FOLDER_SHARE = 0.17;

export const STATES = ["waiting", "running", "stopped", "done"] as const;
type State = typeof STATES[number];

/** A run as the board needs it. It leaves out the answer, so that thousands take little memory. */
export interface BoardRun {
  id: string;
  status: RunStatus;
  state: State;
  task: string;
  folder: string;
  costUsd: number;
  createdAt: number;
  undone: boolean;
  /** It is done, but nobody has judged the work. */
  unchecked: boolean;
  isFork: boolean;
}

export function listedOf(run: RunSummary): BoardRun {
  const { id, status, task, workspace: folder, cost_usd: costUsd, undone } = run;
  const asks = (status === "waiting" || status === "planned") && !undone;
  return {
    id,
    status,
    state: asks ? "waiting" : status === "running" || status === "done" ? status : "stopped",
    task: oneLine(task, task.length),
    folder,
    costUsd,
    createdAt: Date.parse(run.created_at),
    undone,
    unchecked: status === "done" && run.audit.verdict === "skipped",
    isFork: run.parent !== null,
  };
}

/** A run in a list. */
export function runRow(run: BoardRun, width: number): TextRow {
  const { id, task, folder, costUsd, createdAt, isFork } = run;
  const cells = Math.floor(width * FOLDER_SHARE);
  const figures = `${formatUsd(costUsd).padStart(8)} ${formatAge(Date.now() - createdAt).padStart(8)}`;
  const right = [
    ...fit([span(endOf(folder, cells), "blue")], cells),
    span(width < WITH_ID_CELLS ? figures : `${figures}  ${id}`, "quiet"),
  ];
  return spread([...stateOf(run), span(isFork ? "↳ " : "", "quiet"), span(task)], right, width);
}

function stateOf({ status, undone, unchecked }: BoardRun): TextRow {
  const word = (text: string, style: SpanStyle): StyledSpan => span(` ${text.padEnd(12)}`, style);
  if (undone) return [markOf("skipped"), word("undone", "quiet")];
  if (unchecked) return [span(STATUS_LOOKS.done.mark), word(VERDICT_WORDS.skipped, "plain")];
  return [markOf(status), word(status, status === "running" ? "accent" : STATUS_LOOKS[status].tone)];
}

/** As many of a path's last names as fit, and at least one. */
function endOf(path: string, cells: number): string {
  const endings = path.split("/").map((_, index, names) => names.slice(index).join("/"));
  return endings.find((ending) => cellsOf(ending) <= cells) ?? endings.at(-1)!;
}

/** The runs of every process. */
export class RunIndex {
  /** Those that wait, those that work, and the rest, each newest first. It is a new array after every change. */
  all: BoardRun[] = [];
  byState: Partial<Record<State, BoardRun[]>> = {};
  readonly #listed = new Map<string, BoardRun>();
  /** They are in the order of their last use. */
  readonly #feeds = new Map<string, RunJournal>();
  readonly #newest = new Pace(NEWEST_EVERY_MS);
  readonly #pages = new Pace(PAGES_EVERY_MS);
  /** The run at which the last page ended, while there are more to read. */
  #before?: string;
  /** The runs that the pages have not brought yet. Those left after the last page were deleted, or are no longer listed. */
  #unseen = new Set<string>();
  #revision = "";
  #changed = false;

  constructor(private readonly service: Service, private readonly onError: (error: unknown) => void) {}

  feed(id: string): RunJournal {
    const known = this.#feeds.get(id);
    const feed = known ?? new RunJournal(this.service, id);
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
      if (!this.#before) this.#unseen = new Set(this.#listed.keys());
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
    const isLast = runs.length < filter.limit;
    if (isLast && !filter.before) this.#unseen = new Set(this.#listed.keys());
    for (const run of runs) {
      this.#unseen.delete(run.id);
      // Only its journal tells whether a run that has a process is waiting for an answer.
      this.#put(run.status === "running" ? { ...run, status: statusOf(this.feed(run.id).view) } : run);
    }
    for (const id of isLast ? this.#unseen : []) this.#changed = this.#listed.delete(id) || this.#changed;
    this.#arrange();
    return runs[filter.limit - 1]?.id;
  }

  #put(run: RunSummary): void {
    const old = this.#listed.get(run.id);
    const same = old?.status === run.status && old.costUsd === run.cost_usd && old.undone === run.undone &&
      old.folder === run.workspace;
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
