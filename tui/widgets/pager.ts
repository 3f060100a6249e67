import { count } from "../../src/base/text.ts";
import { type Size, span, type TextRow } from "../text/rows.ts";
import { wrap } from "../text/wrap.ts";
import type { Binding } from "./keys.ts";
import { inside, panel, type PanelFrame } from "./panel.ts";

/** A line of the text, and a row of that line once it is wrapped. */
type TextPosition = [line: number, row: number];

/** Scrolls a text of any length. It wraps only what is in view. */
export class Pager {
  #lines: TextRow[] = [];
  #size: Size = { width: 80, height: 1 };
  #top: TextPosition = [0, 0];
  #linesBelow = 0;

  /** With `follows`, it shows the end of a growing text until the user scrolls away from it. */
  constructor(private readonly follows = false) {}

  draw(lines: TextRow[], size: Size): TextRow[] {
    if (this.follows && this.#linesBelow === 0) this.#top = [Infinity, 0];
    [this.#lines, this.#size] = [lines, size];
    this.#scroll(0);
    const rows: TextRow[] = [];
    for (let [line, skip] = this.#top; line < lines.length && rows.length < size.height; line++, skip = 0) {
      rows.push(...this.#wrapped(line).slice(skip));
    }
    return rows.slice(0, size.height);
  }

  /** The text in a frame. With `shrinks`, the frame is no taller than the text. */
  panel(frame: PanelFrame, lines: TextRow[], size: Size, { shrinks = false } = {}): TextRow[] {
    const rows = this.draw(lines, inside(size));
    return panel({ ...frame, note: this.note() }, rows, shrinks ? { ...size, height: rows.length + 2 } : size);
  }

  /** Says what is out of view. */
  note(): TextRow {
    if (this.#linesBelow > 0) return [span(`↓ ${count(this.#linesBelow, "more line")}`, "heading")];
    return this.#top[0] + this.#top[1] > 0 ? [span("end", "quiet")] : [];
  }

  /** Where the arrows move through a list beside the text, `arrows` is false. */
  bindings({ arrows = true } = {}): Binding[] {
    const page = Math.max(1, this.#size.height - 1);
    const minor = this.note().length === 0;
    const by = (rows: number) => (): void => this.#scroll(rows);
    const jump = (line: number) => (): void => {
      this.#top = [line, 0];
      this.#scroll(0);
    };
    return [
      { keys: arrows ? ["up", "k"] : ["K"], label: "scroll", minor, run: by(-1) },
      { keys: arrows ? ["down", "j"] : ["J"], label: "scroll", minor, run: by(1) },
      { keys: ["pgup"], label: "scroll a page", minor: true, run: by(-page) },
      { keys: ["pgdn", " "], label: "scroll a page", minor: true, run: by(page) },
      { keys: arrows ? ["home", "g"] : ["home"], label: "top, end", minor: true, run: jump(0) },
      { keys: arrows ? ["end", "G"] : ["end"], label: "top, end", minor: true, run: jump(Infinity) },
    ];
  }

  #scroll(rows: number): void {
    const { length } = this.#lines;
    const last = this.#moved([length, 0], -this.#size.height);
    const [line, row] = this.#top[0] >= length ? last : this.#moved(this.#top, rows);
    const atEnd = line > last[0] || line === last[0] && row >= last[1];
    this.#top = atEnd ? last : [line, row];
    this.#linesBelow = atEnd ? 0 : length - this.#moved(this.#top, this.#size.height)[0];
  }

  #moved([line, row]: TextPosition, rows: number): TextPosition {
    row += rows;
    while (row < 0 && line > 0) row += this.#wrapped(--line).length;
    while (line < this.#lines.length && row >= this.#wrapped(line).length) row -= this.#wrapped(line++).length;
    return [line, Math.max(0, row)];
  }

  #wrapped(line: number): TextRow[] {
    return wrap(this.#lines[line] ?? [], this.#size.width);
  }
}
