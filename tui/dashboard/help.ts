import type { Row, Size } from "../text/rows.ts";
import type { Dialog } from "../widgets/dialog.ts";
import { type Binding, dispatch, helpRows, type Hint, type Key } from "../widgets/keys.ts";
import { Pager } from "../widgets/pager.ts";
import { inside, panel, titled } from "../widgets/panel.ts";
import { section } from "./sections.ts";

/** Keys under headings. */
export class Help implements Dialog {
  closed = false;
  readonly #pager = new Pager();
  readonly #rows: Row[];

  constructor(groups: Record<string, Hint[]>) {
    this.#rows = Object.entries(groups).flatMap(([heading, bindings]) => section(heading, helpRows(bindings))).slice(1);
  }

  draw(room: Size): Row[] {
    const size = { ...room, height: Math.min(room.height, this.#rows.length + 2) };
    const rows = this.#pager.draw(this.#rows, inside(size));
    return panel({ title: titled("Keys"), note: this.#pager.note(), border: "accent" }, rows, size);
  }

  bindings(): Binding[] {
    return [{ keys: ["esc", "?", "q"], label: "close", run: () => this.closed = true }, ...this.#pager.bindings()];
  }

  press(key: Key): void {
    dispatch(this.bindings(), key);
  }
}
