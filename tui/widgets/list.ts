import { formatNumber } from "../../src/base/text.ts";
import { fit, type Size, span, textOf, type TextRow } from "../text/rows.ts";
import type { Binding } from "./keys.ts";

/** A cursor over items that change under it. It stays on its item, so that a key never acts on another. */
export class List<Item extends { id: string }> {
  #items: readonly Item[] = [];
  #index = 0;
  #top = 0;
  #height = 1;

  get selected(): Item | undefined {
    return this.#items[this.#index];
  }

  update(items: readonly Item[], id = this.selected?.id): void {
    const found = items[this.#index]?.id === id ? this.#index : items.findIndex((item) => item.id === id);
    this.#items = items;
    this.#moveTo(found >= 0 ? found : this.#index);
  }

  /** `rowOf` is called only for the items in view. While another list has the keys, the cursor is at most a mark. */
  draw(
    { width, height }: Size,
    rowOf: (item: Item, width: number) => TextRow,
    { focused = true, marked = true } = {},
  ): TextRow[] {
    this.#height = height;
    const lowest = Math.max(0, this.#index - height + 1);
    this.#top = Math.max(lowest, Math.min(this.#top, this.#index, this.#items.length - height));
    return this.#items.slice(this.#top, this.#top + height).map((item) => {
      const row = rowOf(item, width - 2);
      if (item !== this.selected || !marked) return [span("  "), ...row];
      const chosen = [span("› ", "accent", "heading"), ...row];
      return focused ? [span(textOf(fit(chosen, width)), "accent", "inverse")] : chosen;
    });
  }

  note(): TextRow {
    const [at, all] = [this.#index + 1, this.#items.length].map(formatNumber);
    return this.#items.length > 1 ? [span(`${at} of ${all}`, "quiet")] : [];
  }

  /** Where the page keys scroll a text beside the list, `pages` is false. */
  bindings(label: string, { pages = true } = {}): Binding[] {
    const by = (items: number) => (): void => this.#moveTo(this.#index + items);
    const minor = this.#items.length < 2;
    return [
      { keys: ["up", "k"], label, minor, run: by(-1) },
      { keys: ["down", "j"], label, minor, run: by(1) },
      { keys: pages ? ["g", "home"] : ["g"], label: "first, last", minor: true, run: by(-Infinity) },
      { keys: pages ? ["G", "end"] : ["G"], label: "first, last", minor: true, run: by(Infinity) },
      ...pages
        ? [
          { keys: ["pgup"], label: "move a page", minor: true, run: by(-this.#height) },
          { keys: ["pgdn"], label: "move a page", minor: true, run: by(this.#height) },
        ]
        : [],
    ];
  }

  #moveTo(index: number): void {
    this.#index = Math.max(0, Math.min(index, this.#items.length - 1));
  }
}
