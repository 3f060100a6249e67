/** Brackets a run's writes with snapshots, so that they can be shown and undone. */
import type { Entry, EventOf, FileChange } from "../protocol/events.ts";
import { lazy } from "../protocol/lazy.ts";
import type { Steps } from "../store/steps.ts";
import type { Snapshots, Span } from "../workspace/snapshots.ts";
import type { Core } from "./run.ts";

const LEASE_POLL_MS = 100;
/** How long a process, and what it started, may outlive its last sign of life. */
const DEATH_SLACK_MS = 250;

export interface RecordedSpan extends Span {
  opened: Entry;
  closed: Entry;
  /** Copied from the run that this one is a fork of. */
  inherited?: boolean;
  revert?: EventOf<"files.reverted">["why"];
}

export function spansIn(entries: Entry[]): RecordedSpan[] {
  const spans: RecordedSpan[] = [];
  let opened: Entry & EventOf<"span.opened"> | undefined;
  for (const entry of entries) {
    if (entry.type === "span.opened") opened = entry;
    if (entry.type === "span.closed" && opened) {
      const { snapshot: before, inherited } = opened;
      spans.push({ before, after: entry.snapshot, untilMs: entry.untilMs, opened, closed: entry, inherited });
    }
    if (entry.type === "files.reverted") {
      spans.push({ before: entry.before, after: entry.after, opened: entry, closed: entry, revert: entry.why });
    }
  }
  return spans;
}

/** What `diff` shows and `undo` takes back. For a fork, that includes the rewinding itself. */
export function ownSpans(entries: Entry[]): RecordedSpan[] {
  return spansIn(entries).filter((span) => !span.inherited && span.revert !== "undo" && span.revert !== "redo");
}

export class Spans {
  readonly snapshots = lazy(async (): Promise<Snapshots> => {
    const { home, snapshots: settings } = this.core.settings;
    const { openSnapshots } = await import("../workspace/snapshots.ts");
    return openSnapshots({ root: this.steps.view.workspace, home, settings });
  });
  readonly #writers = new Set<string | undefined>();
  #open = false;
  #leased = false;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(private readonly core: Core, private readonly steps: Steps, private readonly signal: AbortSignal) {}

  /** A node counts as a writer from its first write until it ends. */
  enter(node: string | undefined): Promise<void> {
    // A sub-agent writes within the lease and the span of the call that started it.
    if (this.steps.view.request.delegated) return Promise.resolve();
    return this.#inTurn(async () => {
      await this.#lease();
      if (!this.#open) {
        const { id } = await (await this.snapshots()).take(this.signal);
        await this.steps.append({ type: "span.opened", snapshot: id });
        this.#open = true;
      }
      this.#writers.add(node);
    });
  }

  async leave(node: string | undefined): Promise<void> {
    if (this.#writers.delete(node)) await this.#inTurn(() => this.#close());
  }

  /** Gives the workspace back to the user and to other runs. */
  async pause(): Promise<void> {
    this.#writers.clear();
    await this.#inTurn(() => this.#close());
    if (this.#leased) this.core.store.workspaces.release(this.steps.view.id);
    this.#leased = false;
  }

  async #lease(): Promise<void> {
    const { id, workspace } = this.steps.view;
    let announced: string | undefined;
    while (!this.#leased) {
      const holder = this.core.store.workspaces.lease(id, workspace);
      this.#leased = holder === undefined;
      if (this.#leased) return;
      if (holder !== announced) {
        await this.steps.append({
          type: "notice",
          text: `Waiting for run ${holder}, which is writing this workspace.`,
        });
      }
      announced = holder;
      await this.core.clock.sleep(LEASE_POLL_MS, this.signal);
    }
  }

  /** Closes the span of a process that died. What changed after its death is the user's. */
  async recover(): Promise<void> {
    const { entries } = this.steps;
    const last = entries.findLastIndex((entry) => entry.type === "span.opened" || entry.type === "span.closed");
    if (entries[last]?.type !== "span.opened") return;
    const death = entries.slice(last).find((entry) => entry.type === "run.stopped");
    const { id } = await (await this.snapshots()).take(this.signal);
    await this.steps.append({ type: "span.closed", snapshot: id, untilMs: death && death.at + DEATH_SLACK_MS });
  }

  async files(spans: Span[] = ownSpans(this.steps.entries)): Promise<FileChange[]> {
    if (spans.length === 0) return [];
    const { fileChanges } = await import("../workspace/snapshots.ts");
    return fileChanges(await (await this.snapshots()).changes(spans));
  }

  /** Takes no signal: an interrupted run needs its last snapshot most. */
  async #close(): Promise<void> {
    if (!this.#open || this.#writers.size > 0) return;
    const { id } = await (await this.snapshots()).take();
    await this.steps.append({ type: "span.closed", snapshot: id });
    this.#open = false;
  }

  #inTurn(work: () => Promise<void>): Promise<void> {
    const turn = this.#queue.then(work);
    this.#queue = turn.catch(() => {});
    return turn;
  }
}
