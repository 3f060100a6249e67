import type { RunView } from "../../src/protocol/run_view.ts";
import { type Row, type Size, span } from "../text/rows.ts";
import type { Binding, Key } from "../widgets/keys.ts";
import { List } from "../widgets/list.ts";
import { inside, panel, titled } from "../widgets/panel.ts";
import type { Desk, Pane } from "./pane.ts";
import type { Listed } from "./run_index.ts";
import { runRow } from "./run_row.ts";

/** The runs that wait for a person, with the card of the chosen one. */
export class Inbox implements Pane {
  readonly title = "Inbox";
  readonly #list = new List<Listed>();

  constructor(private readonly desk: Desk) {}

  badge(): number {
    return this.desk.runs.byState.waiting?.length ?? 0;
  }

  draw(size: Size): Row[] {
    this.#list.update(this.desk.runs.byState.waiting ?? []);
    const frame = { title: titled("Waiting for you"), note: this.#list.note() };
    const view = this.#view();
    if (!view) return panel(frame, [[], [span("  Nothing waits for you.", "quiet")]], size);
    const own = { ...size, height: Math.min(this.badge(), Math.max(1, size.height >> 2)) + 2 };
    return [
      ...panel(frame, this.#list.draw(inside(own), runRow), own),
      ...this.desk.cards.draw(view, { ...size, height: size.height - own.height }),
    ];
  }

  intercept(key: Key): boolean {
    const view = this.#view();
    return view !== undefined && this.desk.cards.swallows(key, view);
  }

  bindings(): Binding[] {
    const view = this.#view();
    if (!view) return [];
    return [
      ...this.desk.cards.bindings(view, { arrows: false }),
      ...this.#list.bindings("choose", { pages: false }),
      { keys: ["enter"], label: "open", run: () => this.desk.open(view.id, "Graph") },
    ];
  }

  #view(): RunView | undefined {
    return this.#list.selected && this.desk.runs.feed(this.#list.selected.id).view;
  }
}
