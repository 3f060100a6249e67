import type { Line } from "../../src/protocol/describe_entry.ts";
import type { Service } from "../../src/service/service.ts";
import type { Cards } from "../run/cards.ts";
import type { Row, Size } from "../text/rows.ts";
import type { Dialog } from "../widgets/dialog.ts";
import type { Binding, Key } from "../widgets/keys.ts";
import type { OwnedRuns } from "./owned_runs.ts";
import type { RunIndex } from "./run_index.ts";

/** From this width on, panels stand side by side. */
export const WIDE = 120;

/** A page of the dashboard. To add one, write a class that takes the desk, and list it in dashboard.ts. */
export interface Pane {
  readonly title: string;
  /** A number to show beside the title, if it is above 0. */
  badge?(): number;
  draw(size: Size): Row[];
  bindings(): Binding[];
  /** Sees a key before the bindings do. Returns whether it took it. */
  intercept?(key: Key): boolean;
  /** While it takes text, the dashboard's own keys are off. */
  readonly typing?: boolean;
}

/** What the panes share. */
export interface Desk {
  service: Service;
  /** Where a new task works. */
  cwd: string;
  runs: RunIndex;
  owned: OwnedRuns;
  cards: Cards;
  /** Whether a daemon or cron is there to fire jobs. */
  jobsAreFired(): boolean;
  ask(dialog: Dialog): void;
  /** Shows a message until the next key. */
  say(line: Line): void;
  /** Opens a run's page, over the pane. */
  open(run: string, tab?: string): void;
}
