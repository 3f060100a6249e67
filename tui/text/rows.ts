/** What every view is made of: rows of styled text, measured in terminal cells. */
import stringWidth from "string-width";
import type { Line, Tone } from "../../src/protocol/describe_entry.ts";
import { printable } from "../../src/protocol/terminal_text.ts";

export type Style = Tone | "accent" | "blue" | "magenta" | "italic" | "underline" | "strike" | "inverse";

/** Made only by `span`, so its text is printable and on one line. */
export interface Span {
  readonly text: string;
  readonly styles: Style[];
  /** If its row is wrapped, the later rows begin where it ends. */
  readonly isLabel?: boolean;
}

export type Row = Span[];

export interface Size {
  width: number;
  height: number;
}

/** Only the terminal's own sixteen colours, which its theme keeps readable on a light or a dark ground. */
const COLOURS: Partial<Record<Style, number>> = { bad: 31, good: 32, warning: 33, blue: 34, magenta: 35, accent: 36 };
const EFFECTS: Partial<Record<Style, number>> = {
  heading: 1,
  quiet: 2,
  italic: 3,
  underline: 4,
  inverse: 7,
  strike: 9,
};

/** Text in which each code unit is one cell. Nearly all is, and it spares the slow segmenter. */
const NARROW = /^[ -~·×–…›•←-↓─-▟■▸○●✓✗⠀-⣿]*$/;
/** Only the lines in view are wrapped, so no line may be very long. */
const LINE_PIECES = /[^]{1,4000}/gu;

export function span(text: string, ...styles: Style[]): Span {
  return { text: printable(text).replaceAll("\t", "    ").replace(/[\n\p{Zl}\p{Zp}]/gu, " "), styles };
}

export function rowsOf(text: string, ...styles: Style[]): Row[] {
  const lines = printable(text).split("\n");
  return lines.flatMap((line) => line.match(LINE_PIECES) ?? [""]).map((line) => [span(line, ...styles)]);
}

export function rowsOfLine({ text, tone }: Line): Row[] {
  return rowsOf(text, tone);
}

export function indent(rows: Row[], margin: Span = span("  ")): Row[] {
  return rows.map((row) => [margin, ...row]);
}

export function joined(parts: Row[], between: Span): Row {
  return parts.flatMap((part, index) => index > 0 ? [between, ...part] : part);
}

export function graphemesOf(text: string): string[] {
  return NARROW.test(text) ? [...text] : Array.from(new Intl.Segmenter().segment(text), ({ segment }) => segment);
}

export function cellsOf(text: string): number {
  return NARROW.test(text) ? text.length : stringWidth(text);
}

export function widthOf(row: Row): number {
  return row.reduce((sum, { text }) => sum + cellsOf(text), 0);
}

export function textOf(row: Row): string {
  return row.map(({ text }) => text).join("");
}

/** The longest beginning of the text that fits. */
export function headOf(text: string, width: number): string {
  const enough = text.slice(0, Math.max(0, width) * 16);
  if (NARROW.test(enough)) return enough.slice(0, width);
  let head = "";
  for (const { segment } of new Intl.Segmenter().segment(enough)) {
    if ((width -= cellsOf(segment)) < 0) break;
    head += segment;
  }
  return head;
}

/** At most `width` cells, with an ellipsis where something is missing. */
export function cut(row: Row, width: number): Row {
  if (widthOf(row) <= width) return row;
  const kept: Row = [];
  let room = width - 1;
  for (const { text, styles } of room < 0 ? [] : row) {
    const head = headOf(text, room);
    if (head !== text) return [...kept, { text: `${head}…`, styles }];
    kept.push({ text, styles });
    room -= cellsOf(text);
  }
  return kept;
}

/** Exactly `width` cells. */
export function fit(row: Row, width: number): Row {
  const kept = cut(row, width);
  return [...kept, span(" ".repeat(Math.max(0, width - widthOf(kept))))];
}

/** One part at each edge. The left one gives way. */
export function spread(left: Row, right: Row, width: number): Row {
  return cut([...fit(left, width - widthOf(right) - 1), span(" "), ...right], width);
}

export function highlighted(row: Row, width: number): Row {
  return [span(textOf(fit(row, width)), "accent", "inverse")];
}

export function paint(row: Row, coloured: boolean): string {
  return row.map(({ text, styles }) => {
    const codes = styles.flatMap((style) => EFFECTS[style] ?? (coloured ? COLOURS[style] : undefined) ?? []);
    return text && codes.length > 0 ? `\x1b[${codes.join(";")}m${text}\x1b[0m` : text;
  }).join("");
}
