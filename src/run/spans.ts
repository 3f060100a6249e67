/** Brackets each call that may write with snapshots, so that the run's changes, and only those, can be undone. */
import { dirname, join } from "node:path";
import { repositoryAround } from "../../sandbox/git/outer.ts";
import { lazy } from "../base/lazy.ts";
import type { Clock } from "../base/wait.ts";
import type { Settings } from "../config/settings.ts";
import type { Entry, EventOf, FileChange } from "../protocol/events.ts";
import type { Store } from "../store/store.ts";
import { openSnapshots } from "../workspace/snapshots.ts";
import type { Snapshots } from "../workspace/snapshots/folder_snapshots.ts";
import { fileChanges } from "../workspace/snapshots/history.ts";
import type { CopyProgress } from "../workspace/snapshots/record.ts";
import type { WriteSpan } from "../workspace/snapshots/store.ts";
import type { Taken } from "../workspace/snapshots/take.ts";
import type { Unprotected } from "../workspace/snapshots/unprotected.ts";
import { prepareWatching } from "../workspace/snapshots/watcher.ts";
import type { Steps } from "./steps.ts";

const LEASE_POLL_MS = 100;
/** How long a process, and what it started, may outlive its last sign of life. */
const DEATH_SLACK_MS = 250;
const PROGRESS_MS = 1000;
const LARGE = { files: 10_000, bytes: 500 * 2 ** 20 };

export interface RecordedSpan extends WriteSpan {
  opened: Entry;
  closed: Entry;
  /** Copied from the run that this one is a fork of. */
  inherited?: boolean;
}

export function spansIn(entries: Entry[]): RecordedSpan[] {
  const spans: RecordedSpan[] = [];
  let opened: Entry & EventOf<"span.opened"> | undefined;
  for (const entry of entries) {
    if (entry.type === "span.opened") opened = entry;
    if (entry.type === "span.closed" && opened) {
      const { snapshot: before, inherited, background } = opened;
      spans.push({
        before,
        after: entry.snapshot,
        untilMs: entry.untilMs,
        opened,
        closed: entry,
        inherited,
        background,
      });
    }
    if (entry.type === "files.reverted") {
      const { before, after, why } = entry;
      spans.push({ before, after, opened: entry, closed: entry, revert: why, followsUp: why !== "rewind" });
    }
  }
  return spans;
}

/** What `diff` shows and `undo` takes back. For a fork, that includes the rewinding itself. */
export function ownSpans(entries: Entry[]): RecordedSpan[] {
  return spansIn(entries).filter((span) => !span.inherited && !span.followsUp);
}

interface SpanServices {
  settings: Settings;
  store: Store;
  clock: Clock;
}

interface Writer {
  /** Whether it may write .git. */
  git: boolean;
  /** Whether something that it started is still running. */
  goesOn(): boolean;
}

/** The runs that have written and have not stopped in good order have an empty file here, named by their id. */
export function writersFolder(home: string): string {
  return join(home, "snapshots", "writers");
}

export class Spans {
  readonly snapshots = lazy((): Snapshots => {
    const { home, snapshots: settings, env } = this.service.settings;
    const outerRepository = (root: string): string | undefined => repositoryAround(root, env)?.commonFolder;
    return openSnapshots({ root: this.steps.view.workspace, home, settings, outerRepository });
  });
  #calls = 0;
  /** Those whose commands were running in the background when they were last asked. */
  #writers: Writer[] = [];
  #open?: { snapshot: string; git: boolean; background?: boolean };
  #latest?: Taken;
  #leased = false;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly service: SpanServices,
    private readonly steps: Steps,
    private readonly signal: AbortSignal,
  ) {}

  /** Does ahead of time what the first snapshot would begin with, which is mostly loading code. It copies nothing. */
  warmUp(): void {
    this.snapshots();
    prepareWatching(this.steps.view.workspace);
  }

  /** Returns once all that the call could overwrite has a copy. Calls that overlap share a span. */
  begin(writer: Writer): Promise<void> {
    return this.#inTurn(async () => {
      await this.#lease();
      const git = writer.git || this.#open?.git === true;
      if (this.#open && this.#open.git !== git) await this.#close();
      const snapshot = await this.#take(git, this.signal);
      if (this.#open && (this.#open.background || this.#open.snapshot !== snapshot)) await this.#closeAt(snapshot);
      if (!this.#open) await this.#openAt({ snapshot, git });
      this.#writers.push(writer);
      this.#calls++;
    });
  }

  /** If the snapshot fails, or the run is being stopped, the span stays open until the next `begin` or `pause`. */
  end(): Promise<void> {
    return this.#inTurn(async () => {
      const open = this.#open;
      if (--this.#calls > 0 || !open || this.signal.aborted) return;
      const background = this.#goesOn();
      const snapshot = await this.#take(open.git).catch(() => undefined);
      if (snapshot === undefined) return;
      await this.#closeAt(snapshot);
      if (background) await this.#openAt({ snapshot, git: open.git, background });
    });
  }

  /** For a call that waits for a person, as a conversation does. What changes meanwhile is theirs. */
  async whileIdle<T>(wait: () => Promise<T>): Promise<T> {
    if (!this.#open) return await wait();
    const { git } = this.#open;
    await this.end();
    try {
      const result = await wait();
      if (!this.signal.aborted) await this.begin({ git, goesOn: () => false }).then(() => this.#calls--);
      return result;
    } finally {
      this.#calls++;
    }
  }

  /** What has no copy in the latest snapshot, apart from what the run itself has written. */
  async unprotected(): Promise<Unprotected[]> {
    const latest = this.#latest;
    if (!latest?.unprotected.length) return [];
    const own = await this.snapshots().madeBy(ownSpans(this.steps.entries), latest);
    return latest.unprotected.filter(({ path }) => !own.has(path));
  }

  /** Gives the workspace back to the user and to other runs, unless a background command may still write there. */
  pause(): Promise<void> {
    return this.#inTurn(async () => {
      if (this.#goesOn()) return;
      await this.#close();
      if (this.#leased) this.service.store.workspaces.release(this.steps.view.id);
      this.#leased = false;
    });
  }

  /** The run's changed files are in its journal, and no more snapshots will follow. */
  finish(): void {
    if (!this.#latest) return;
    try {
      this.snapshots().rest();
      Deno.removeSync(this.#marker());
    } catch {
      // That costs only time: the next snapshot reads more, and the next command looks at this run again.
    }
  }

  /** Closes the span of a process that died. What changed after its death is the user's. */
  async recover(): Promise<void> {
    const { entries } = this.steps;
    const last = entries.findLastIndex((entry) => entry.type === "span.opened" || entry.type === "span.closed");
    const opened = entries[last];
    if (opened?.type !== "span.opened") return;
    const death = entries.slice(last).find((entry) => entry.type === "run.stopped");
    const { id } = await this.snapshots().take({ git: opened.git, signal: this.signal });
    await this.steps.append({ type: "span.closed", snapshot: id, untilMs: death && death.at + DEATH_SLACK_MS });
  }

  async files(spans: WriteSpan[] = ownSpans(this.steps.entries), paths?: string[]): Promise<FileChange[]> {
    if (spans.length === 0) return [];
    return fileChanges(await this.snapshots().changes(spans, paths));
  }

  async #lease(): Promise<void> {
    const { id, workspace } = this.steps.view;
    let announced: string | undefined;
    while (!this.#leased) {
      const holder = this.service.store.workspaces.lease(id, workspace);
      this.#leased = holder === undefined;
      if (this.#leased) return;
      if (holder !== announced) await this.#notice(`Waiting for run ${holder}, which is writing this workspace.`);
      announced = holder;
      await this.service.clock.sleep(LEASE_POLL_MS, this.signal);
    }
  }

  /** The snapshot that ends a span takes no signal: an interrupted run needs it most. */
  async #take(git: boolean, signal?: AbortSignal): Promise<string> {
    const onProgress = progressReporter((text) => void this.#notice(text).catch(() => {}));
    const taken = await this.snapshots().take({ git, signal, watch: true, byRun: Boolean(this.#open), onProgress });
    if (!this.#latest) {
      Deno.mkdirSync(dirname(this.#marker()), { recursive: true });
      Deno.writeTextFileSync(this.#marker(), "");
    }
    this.#latest = taken;
    return taken.id;
  }

  async #openAt(open: { snapshot: string; git: boolean; background?: boolean }): Promise<void> {
    await this.steps.append({ type: "span.opened", ...open, git: open.git || undefined });
    this.#open = open;
  }

  async #close(): Promise<void> {
    if (this.#open) await this.#closeAt(await this.#take(this.#open.git));
  }

  async #closeAt(snapshot: string): Promise<void> {
    await this.steps.append({ type: "span.closed", snapshot });
    this.#open = undefined;
  }

  #goesOn(): boolean {
    this.#writers = this.#writers.filter((writer) => writer.goesOn());
    return this.#writers.length > 0;
  }

  #marker(): string {
    return join(writersFolder(this.service.settings.home), this.steps.view.id);
  }

  #notice(text: string): Promise<void> {
    return this.steps.append({ type: "notice", text });
  }

  #inTurn(work: () => Promise<void>): Promise<void> {
    const turn = this.#queue.then(work);
    this.#queue = turn.catch(() => {});
    return turn;
  }
}

/** Speaks only of a snapshot that is large or slow, and then ever less often, since each line stays in the journal. */
function progressReporter(say: (text: string) => void): (progress: CopyProgress) => void {
  const startedMs = Date.now();
  let dueMs: number | undefined;
  return ({ files, bytes, totalFiles, totalBytes }) => {
    dueMs ??= totalFiles >= LARGE.files || totalBytes >= LARGE.bytes ? 0 : PROGRESS_MS;
    const spentMs = Date.now() - startedMs;
    if (spentMs < dueMs) return;
    dueMs = spentMs * 1.25 + PROGRESS_MS;
    const [done, total] = [files, totalFiles].map((number) => number.toLocaleString("en-US"));
    const [doneMb, totalMb] = [bytes, totalBytes].map((number) => Math.round(number / 2 ** 20));
    say(`Copying files for undo: ${done} of ${total} (${doneMb} of ${totalMb} MB)`);
  };
}
