import type { Line } from "../../src/protocol/describe_entry.ts";
import type { Service } from "../../src/service/service.ts";
import type { Cards } from "../run/cards.ts";
import type { Size, TextRow } from "../text/rows.ts";
import type { Dialog } from "../widgets/dialog.ts";
import type { Binding, KeyPress } from "../widgets/keys.ts";
import type { RunJournal } from "./feed.ts";
import type { OwnedRuns } from "./owned_runs.ts";
import type { RunIndex } from "./run_index.ts";

/** From this width on, panels stand side by side. */
export const WIDE = 120;

/** A page of the dashboard. To add one, write a class that takes a `PaneHost`, and list it in dashboard.ts. */
export interface Pane {
  readonly title: string;
  /** A number to show beside the title, if it is above 0. */
  badge?(): number;
  draw(size: Size): TextRow[];
  bindings(): Binding[];
  /** Sees a key before the bindings do. Returns whether it took it. */
  intercept?(key: KeyPress): boolean;
  /** While it takes text, the dashboard's own keys are off. */
  readonly typing?: boolean;
}

/** A tab of a run's page. */
export interface RunTab {
  draw(feed: RunJournal, size: Size): TextRow[];
  bindings(feed: RunJournal): Binding[];
}

/** What the panes share. */
export interface PaneHost {
  service: Service;
  /** Where a new task works. */
  cwd: string;
  runs: RunIndex;
  owned: OwnedRuns;
  cards: Cards;
  /** Whether a daemon or cron starts the jobs that are due. */
  hasScheduler(): boolean;
  /** A diff holds its run while it is made, so diffs and undos must take turns. */
  inTurn<T>(work: () => Promise<T>): Promise<T>;
  ask(dialog: Dialog): void;
  /** Shows a message until the next key. */
  say(line: Line): void;
  /** Opens a run's page, over the pane. */
  open(run: string, tab?: string): void;
}
