/** The full-screen view of every process's runs: a row of panes, a run's page over them, and one dialog at a time. */
import { messageOf } from "../../src/base/errors.ts";
import { count } from "../../src/base/text.ts";
import type { Line } from "../../src/protocol/describe_entry.ts";
import { answerApproval, continueRun } from "../../src/service/runs.ts";
import type { Service } from "../../src/service/service.ts";
import { showDuring } from "../mount.tsx";
import { Cards } from "../run/cards.ts";
import type { Screen, Stopper } from "../screen.ts";
import { indent, joined, rowsOfLine, type Size, span, spread, type TextRow } from "../text/rows.ts";
import { wrapAll } from "../text/wrap.ts";
import { confirmation, type Dialog, TextDialog } from "../widgets/dialog.ts";
import { type Binding, dispatch, helpRows, keyBar, type KeyPress, STOPPING_BAR } from "../widgets/keys.ts";
import { RUN_KEYS, start } from "./actions.ts";
import { Board } from "./board.ts";
import { Health } from "./health.ts";
import { Inbox } from "./inbox.ts";
import { OwnedRuns } from "./owned_runs.ts";
import { type Pane, type PaneHost, WIDE } from "./pane.ts";
import { RunIndex } from "./run_index.ts";
import { RunPage } from "./run_page.ts";
import { Schedules } from "./schedules.ts";
import { section } from "./sections.ts";
import { Spending } from "./spending.ts";

/** In the order of their number keys. */
const PANES: (new (host: PaneHost) => Pane)[] = [Board, Inbox, Schedules, Spending, Health];
const SMALLEST: Size = { width: 40, height: 12 };

/** Returns the runs that leaving interrupted. */
export async function showDashboard(
  service: Service,
  cwd: string,
  hasScheduler: () => boolean,
  stop: Stopper,
): Promise<string[]> {
  const left = Promise.withResolvers<void>();
  stop.signal.addEventListener("abort", () => left.resolve());
  const dashboard = new Dashboard(service, cwd, hasScheduler, stop, left.resolve);
  await dashboard.runs.poll();
  const work = left.promise.then(() => dashboard.shutDown());
  return showDuring(dashboard, work, stop.interrupt);
}

class Dashboard implements Screen, PaneHost {
  readonly #complain = (error: unknown): void => this.say({ tone: "bad", text: messageOf(error) });
  readonly fullScreen = true;
  readonly runs: RunIndex;
  readonly owned = new OwnedRuns(this.#complain);
  readonly cards: Cards;
  readonly #panes: Pane[];
  #paneIndex = 0;
  #page?: RunPage;
  #asked?: Dialog;
  #quitting?: Dialog;
  #message?: Line;
  #leaving = false;
  #lastTurn: Promise<unknown> = Promise.resolve();

  constructor(
    readonly service: Service,
    readonly cwd: string,
    readonly hasScheduler: () => boolean,
    private readonly stop: Stopper,
    private readonly leave: () => void,
  ) {
    this.runs = new RunIndex(service, this.#complain);
    this.cards = new Cards({
      ask: (dialog) => this.ask(dialog),
      answer: async (run, approval, answer) => {
        await answerApproval(service, run, approval, answer);
        // A run that has parked has no process to take the answer up.
        this.owned.drive((watch) => continueRun(service, run, {}, watch)).catch(this.#complain);
      },
    });
    this.#panes = PANES.map((Pane) => new Pane(this));
  }

  inTurn<T>(work: () => Promise<T>): Promise<T> {
    return this.#lastTurn = this.#lastTurn.then(work, work);
  }

  ask(dialog: Dialog): void {
    this.#asked = dialog;
  }

  say(line: Line): void {
    this.#message = line;
  }

  open(run: string, tab?: string): void {
    this.#page = new RunPage(this, run, () => this.#page = undefined, tab);
  }

  shutDown(): Promise<string[]> {
    this.#leaving = true;
    this.#asked = this.#quitting = undefined;
    return this.owned.stop();
  }

  tick(): void {
    this.cards.tick();
    this.runs.poll().catch(this.#complain);
  }

  press(key: KeyPress): void {
    const dialog = this.#dialog();
    const pane = this.#pane();
    this.#message = undefined;
    if (key.name === "ctrl-c") {
      return this.#leaving || dialog && dialog === this.#quitting
        ? this.stop.interrupt()
        : this.#quit(this.stop.interrupt);
    }
    if (this.#leaving) return;
    if (dialog) dialog.press(key);
    else if (pane.intercept?.(key) || dispatch([...pane.bindings(), ...this.#bindings()], key)) return;
    this.cards.hold();
  }

  draw({ width, height }: Size): TextRow[] {
    if (width < SMALLEST.width || height < SMALLEST.height) {
      return wrapAll([[span(`The dashboard needs a window of ${SMALLEST.width}x${SMALLEST.height}.`)]], width);
    }
    const line = this.#message;
    const message = line ? indent(wrapAll(rowsOfLine(line), width - 2).slice(0, 3), span(" ")) : [];
    const available = height - 2 - message.length;
    const dialog = this.#dialog();
    const question = dialog?.draw({ width, height: available }) ?? [];
    const pane = this.#pane();
    // A dialog lies over the foot of the pane, which keeps its size and fades.
    const drawn = pane.draw({ width, height: available });
    const body = Array.from({ length: available - question.length }, (_, index) => drawn[index] ?? [])
      .map((row) => dialog ? row.map(({ text }) => span(text, "quiet")) : row);

    const own = this.#bindings();
    const bar = dialog || pane.typing
      ? keyBar((dialog ?? pane).bindings(), width)
      : keyBar([...pane.bindings(), ...own.slice(0, -1)], width, own.slice(-1));
    return [this.#header(width), ...body, ...question, ...message, this.#leaving ? STOPPING_BAR : bar];
  }

  #header(width: number): TextRow {
    const names = this.#panes.map((pane, index): TextRow => {
      const badge = pane.badge?.() ? [span(` (${pane.badge()})`, "warning", "heading")] : [];
      const chosen = index === this.#paneIndex;
      const title = chosen ? span(pane.title, "accent", "heading", "underline") : span(pane.title);
      return [span(`${index + 1} `, chosen ? "accent" : "quiet"), title, ...badge];
    });
    const running = this.runs.byState.running?.length;
    const status = running ? [span(`${running} running `, "accent")] : [];
    const gap = span(width < WIDE ? "  " : "   ");
    return spread(joined([[span(" agentcore", "heading")], ...names], gap), status, width);
  }

  #pane(): Pane {
    return this.#page ?? this.#panes[this.#paneIndex]!;
  }

  #dialog(): Dialog | undefined {
    return [this.#quitting, this.#asked].find((dialog) => dialog && !dialog.closed);
  }

  /** The last one always stays in the key bar. */
  #bindings(): Binding[] {
    const { length } = this.#panes;
    const show = (index: number) => (): void => {
      this.#paneIndex = (index + length) % length;
      this.#page = undefined;
    };
    const goesBack = this.#pane().bindings().some(({ keys }) => keys.includes("q"));
    return [
      { keys: ["s"], label: "start a run", minor: goesBack, run: () => start(this) },
      ...this.#panes.map((_, index) => ({
        keys: [`${index + 1}`],
        label: "go to a pane",
        minor: true,
        run: show(index),
      })),
      { keys: ["tab"], label: "next, previous pane", minor: true, run: show(this.#paneIndex + 1) },
      { keys: ["shift-tab"], label: "next, previous pane", minor: true, run: show(this.#paneIndex - 1) },
      ...goesBack ? [] : [{ keys: ["q"], label: "quit", run: () => this.#quit(this.leave) }],
      { keys: ["?"], label: "help", run: () => this.#help() },
    ];
  }

  #help(): void {
    const groups = { Here: this.#pane().bindings(), Everywhere: this.#bindings(), "On a run": RUN_KEYS };
    const rows = Object.entries(groups).flatMap(([heading, bindings]) => section(heading, helpRows(bindings))).slice(1);
    const close = { keys: ["esc", "?", "q"], label: "close", run() {} };
    this.ask(new TextDialog({ title: "Keys", border: "accent" }, rows, [close]));
  }

  #quit(confirm: () => void): void {
    if (this.owned.count === 0) return confirm();
    this.#quitting = confirmation({
      title: `Quit, and interrupt ${count(this.owned.count, "run")}?`,
      details: [[span("What was started here stops with the dashboard, and can be resumed.")]],
      action: "quit",
      confirm,
    });
  }
}
