import { cardsOf } from "../../src/protocol/run_view.ts";
import { headerOf } from "../run/status.ts";
import { type Row, type Size, span } from "../text/rows.ts";
import type { Binding, Key } from "../widgets/keys.ts";
import { tabs } from "../widgets/panel.ts";
import { runBindings } from "./actions.ts";
import type { Feed } from "./feed.ts";
import type { Desk, Pane } from "./pane.ts";
import { type Tab, tabsOf } from "./run_tabs.ts";

const APPROVAL = "Approval";
const ROOMY_ROWS = 30;

/** One run. While it waits for an answer, its card is the first tab. */
export class RunPage implements Pane {
  readonly title = "Run";
  readonly #tabs: Record<string, Tab>;
  /** Until the user chooses, the page shows the first tab. */
  #chosen?: string;

  constructor(
    private readonly desk: Desk,
    private readonly id: string,
    private readonly close: () => void,
    tab?: string,
  ) {
    const { cards } = desk;
    const approval: Tab = {
      draw: ({ view }, size) => cards.draw(view, size),
      bindings: ({ view }) => cards.bindings(view),
    };
    this.#tabs = { [APPROVAL]: approval, ...tabsOf(desk) };
    this.#chosen = tab;
  }

  draw({ width, height }: Size): Row[] {
    const { feed, names, name } = this.#state();
    const gap = height >= ROOMY_ROWS ? [[]] : [];
    const header = [...gap, ...headerOf(feed.view, width), ...gap, [span(" "), ...tabs(names, names.indexOf(name))]];
    return [...header, ...this.#tabs[name]!.draw(feed, { width, height: height - header.length })];
  }

  intercept(key: Key): boolean {
    const { feed, name } = this.#state();
    return name === APPROVAL && this.desk.cards.swallows(key, feed.view);
  }

  bindings(): Binding[] {
    const { feed, names, name } = this.#state();
    const step = (by: number) => (): void => {
      const next = names.at((names.indexOf(name) + by) % names.length);
      this.#chosen = next === APPROVAL ? undefined : next;
    };
    return [
      ...this.#tabs[name]!.bindings(feed),
      { keys: ["left", "h"], label: "tab", run: step(-1) },
      { keys: ["right", "l"], label: "tab", run: step(1) },
      ...runBindings(this.desk, feed.view),
      { keys: ["esc", "q"], label: "back", run: this.close },
    ];
  }

  #state(): { feed: Feed; names: string[]; name: string } {
    const feed = this.desk.runs.feed(this.id);
    const names = Object.keys(this.#tabs).slice(cardsOf(feed.view).length > 0 ? 0 : 1);
    return { feed, names, name: this.#chosen ?? names[0]! };
  }
}
