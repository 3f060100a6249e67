import type { RunView } from "../../src/protocol/run_view.ts";
import { type Size, span, type TextRow } from "../text/rows.ts";
import type { Binding, KeyPress } from "../widgets/keys.ts";
import { List } from "../widgets/list.ts";
import { inside, panel } from "../widgets/panel.ts";
import type { Pane, PaneHost } from "./pane.ts";
import { type BoardRun, runRow } from "./run_index.ts";

/** The runs that wait for a person, with the card of the chosen one. */
export class Inbox implements Pane {
  readonly title = "Inbox";
  readonly #list = new List<BoardRun>();

  constructor(private readonly host: PaneHost) {}

  badge(): number {
    return this.host.runs.byState.waiting?.length ?? 0;
  }

  draw(size: Size): TextRow[] {
    this.#list.update(this.host.runs.byState.waiting ?? []);
    const frame = { title: "Waiting for you", note: this.#list.note() };
    const view = this.#view();
    if (!view) return panel(frame, [[], [span("  Nothing waits for you.", "quiet")]], size);
    const own = { ...size, height: Math.min(this.badge(), Math.max(1, size.height >> 2)) + 2 };
    return [
      ...panel(frame, this.#list.draw(inside(own), runRow), own),
      ...this.host.cards.draw(view, { ...size, height: size.height - own.height }),
    ];
  }

  intercept(key: KeyPress): boolean {
    const view = this.#view();
    return view !== undefined && this.host.cards.swallows(key, view);
  }

  bindings(): Binding[] {
    const view = this.#view();
    if (!view) return [];
    return [
      ...this.host.cards.bindings(view, { arrows: false }),
      ...this.#list.bindings("choose", { pages: false }),
      { keys: ["enter"], label: "open", run: () => this.host.open(view.id, "Graph") },
    ];
  }

  #view(): RunView | undefined {
    return this.#list.selected && this.host.runs.feed(this.#list.selected.id).view;
  }
}
