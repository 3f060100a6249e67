import { visible } from "../../src/base/terminal_text.ts";
import { cellsOf, graphemesOf, type Size, span, type TextRow } from "../text/rows.ts";
import type { KeyPress } from "./keys.ts";

/** No grapheme that a person types is longer, in code units. */
const GRAPHEME_UNITS = 32;

/** A text of several lines, with a shell's editing keys. Hidden characters are spelt out on screen, and kept as they are. */
export class Editor {
  #before: string;
  #after = "";

  constructor(text = "") {
    this.#before = text;
  }

  get text(): string {
    return this.#before + this.#after;
  }

  set text(text: string) {
    [this.#before, this.#after] = [text, ""];
  }

  /** Returns whether the key was one for the editor. The up and down arrows are not, on the first and last line. */
  press({ name, text }: KeyPress): boolean {
    const typed = name === "alt-enter" || name === "ctrl-j" ? "\n" : text;
    if (typed !== undefined) {
      this.#before += typed;
      return true;
    }
    const move = this.#distance(MOVES[name]);
    const erase = this.#distance(ERASURES[name]);
    if (move !== undefined) {
      const [whole, at] = [this.text, this.#before.length + move];
      [this.#before, this.#after] = [whole.slice(0, at), whole.slice(at)];
    } else if (erase !== undefined && erase < 0) this.#before = this.#before.slice(0, erase);
    else if (erase !== undefined) this.#after = this.#after.slice(erase);
    return move !== undefined || erase !== undefined;
  }

  /** As many rows as the text needs, up to the height, with the cursor in view. */
  draw({ width, height }: Size, { focused = true, placeholder = "" } = {}): TextRow[] {
    if (!this.text) return [[...focused ? [span(" ", "inverse")] : [], span(placeholder, "quiet")]];
    const reach = width * height * 2;
    const before = graphemesOf(
      this.#before.slice(Math.floor(Math.max(0, this.#before.length - reach) / width) * width),
    );
    const cells = [...before, ...graphemesOf(this.#after.slice(0, reach)), "\n"];
    const rows: TextRow[] = [[]];
    let [used, cursorRow] = [0, 0];
    cells.forEach((grapheme, index) => {
      const shown = span(visible(grapheme)).text;
      if (used + cellsOf(shown) > width) used = 0, rows.push([]);
      if (index === before.length) cursorRow = rows.length - 1;
      rows.at(-1)!.push({ text: shown, styles: focused && index === before.length ? ["inverse"] : [] });
      used += cellsOf(shown);
      if (grapheme.endsWith("\n") && index < cells.length - 1) used = 0, rows.push([]);
    });
    const top = Math.max(0, Math.min(cursorRow - (height >> 1), rows.length - height));
    return rows.slice(top, top + height);
  }

  /** Draws it behind a prompt sign. */
  prompt({ width, height }: Size, placeholder: string, sign = "›"): TextRow[] {
    return this.draw({ width: Math.max(1, width - 4), height }, { placeholder })
      .map((row, index) => [span(index === 0 ? ` ${sign} ` : "   ", "accent", "heading"), ...row]);
  }

  /** In code units from the cursor. */
  #distance(target: CursorMove | undefined): number | undefined {
    const [before, after] = [this.#before, this.#after];
    const column = before.length - before.lastIndexOf("\n") - 1;
    const rest = after.includes("\n") ? after.indexOf("\n") : after.length;
    const sameColumn = (line: string): number =>
      graphemesOf(line.slice(0, (column + 1) * GRAPHEME_UNITS))
        .slice(0, graphemesOf(before.slice(before.length - column)).length).join("").length;
    switch (target) {
      case "previous":
        return -(graphemesOf(before.slice(-GRAPHEME_UNITS)).at(-1)?.length ?? 0);
      case "next":
        return graphemesOf(after.slice(0, GRAPHEME_UNITS))[0]?.length ?? 0;
      case "previous word":
        return -/\S*\s*$/.exec(before.slice(-200))![0].length;
      case "next word":
        return /^\s*\S*/.exec(after)![0].length;
      case "line start":
        return -column;
      case "line end":
        return rest;
      case "above": {
        const line = before.split("\n").at(-2);
        return line === undefined ? undefined : sameColumn(line) - line.length - 1 - column;
      }
      case "below": {
        const line = after.split("\n", 2)[1];
        return line === undefined ? undefined : rest + 1 + sameColumn(line);
      }
    }
  }
}

type CursorMove = "previous" | "next" | "previous word" | "next word" | "line start" | "line end" | "above" | "below";

const MOVES: Record<string, CursorMove> = {
  left: "previous",
  right: "next",
  up: "above",
  down: "below",
  home: "line start",
  end: "line end",
  "ctrl-b": "previous",
  "ctrl-f": "next",
  "ctrl-a": "line start",
  "ctrl-e": "line end",
  "alt-b": "previous word",
  "alt-f": "next word",
  "alt-left": "previous word",
  "alt-right": "next word",
  "ctrl-left": "previous word",
  "ctrl-right": "next word",
};

const ERASURES: Record<string, CursorMove> = {
  backspace: "previous",
  delete: "next",
  "ctrl-d": "next",
  "ctrl-w": "previous word",
  "alt-backspace": "previous word",
  "ctrl-u": "line start",
  "ctrl-k": "line end",
};
