import { oneLine } from "../../src/base/text.ts";
import { STATUS_LOOKS } from "../../src/protocol/describe_entry.ts";
import { cardsOf, type RunView } from "../../src/protocol/run_view.ts";
import { headerOf } from "../run/status.ts";
import { type Size, span, type TextRow } from "../text/rows.ts";
import { wrap } from "../text/wrap.ts";
import { type Binding, type KeyPress, tabBindings } from "../widgets/keys.ts";
import { tabs } from "../widgets/panel.ts";
import { runBindings } from "./actions.ts";
import type { RunJournal } from "./feed.ts";
import type { Pane, PaneHost, RunTab } from "./pane.ts";
import { tabsOf } from "./run_tabs.ts";

const APPROVAL = "Approval";
const ROOMY_ROWS = 30;

/** One run. While it waits for an answer, its card is the first tab. */
export class RunPage implements Pane {
  readonly title = "Run";
  readonly #tabs: Record<string, RunTab>;

  constructor(
    private readonly host: PaneHost,
    private readonly id: string,
    private readonly close: () => void,
    /** Until the user chooses, the page shows the first tab. */
    private chosen?: string,
  ) {
    this.#tabs = tabsOf(host);
  }

  draw({ width, height }: Size): TextRow[] {
    const { feed, names, name } = this.#state();
    const gap = height >= ROOMY_ROWS ? [[]] : [];
    const header = [...gap, ...headerOf(feed.view, width), ...reasonRows(feed.view, width), ...gap, [
      span(" "),
      ...tabs(names, names.indexOf(name)),
    ]];
    return [...header, ...this.#tabs[name]!.draw(feed, { width, height: height - header.length })];
  }

  intercept(key: KeyPress): boolean {
    const { feed, name } = this.#state();
    return name === APPROVAL && this.host.cards.swallows(key, feed.view);
  }

  bindings(): Binding[] {
    const { feed, names, name } = this.#state();
    const choose = (index: number): void => void (this.chosen = names[index] === APPROVAL ? undefined : names[index]);
    return [
      ...this.#tabs[name]!.bindings(feed),
      ...tabBindings("tab", names.indexOf(name), names.length, choose),
      ...runBindings(this.host, feed.view),
      { keys: ["esc", "q"], label: "back", run: this.close },
    ];
  }

  #state(): { feed: RunJournal; names: string[]; name: string } {
    const feed = this.host.runs.feed(this.id);
    const names = Object.keys(this.#tabs).slice(cardsOf(feed.view).length > 0 ? 0 : 1);
    return { feed, names, name: this.chosen ?? names[0]! };
  }
}

/** Every node may have done its work in a run that failed, so the reason is shown above all tabs. */
function reasonRows({ status, stop }: RunView, width: number): TextRow[] {
  if (!stop?.error || status === "waiting") return [];
  const { mark, tone } = STATUS_LOOKS[status];
  const sign = { ...span(` ${mark} `, tone), isLabel: true };
  return wrap([sign, span(oneLine(stop.error, width * 1.5), tone)], width).slice(0, 2);
}
