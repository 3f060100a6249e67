/** What every view is made of: rows of styled text, measured in terminal cells. */
import stringWidth from "string-width";
import type { Line, Tone } from "../../src/protocol/describe_entry.ts";
import { printable } from "../../src/base/terminal_text.ts";

export type SpanStyle = Tone | "accent" | "blue" | "magenta" | "italic" | "underline" | "strike" | "inverse";

/** Made only by `span`, so its text is printable and on one line. */
export interface StyledSpan {
  readonly text: string;
  readonly styles: SpanStyle[];
  /** If its row is wrapped, the later rows begin where it ends. */
  readonly isLabel?: boolean;
}

export type TextRow = StyledSpan[];

export interface Size {
  width: number;
  height: number;
}

/** Only the terminal's own sixteen colours, which its theme keeps readable on a light or a dark ground. */
const COLOURS: Partial<Record<SpanStyle, number>> = {
  bad: 31,
  good: 32,
  warning: 33,
  blue: 34,
  magenta: 35,
  accent: 36,
};
const EFFECTS: Partial<Record<SpanStyle, number>> = {
  heading: 1,
  quiet: 2,
  italic: 3,
  underline: 4,
  inverse: 7,
  strike: 9,
};

/** Text in which each code unit is one cell. Nearly all text is like that, and needs no slow segmenter. */
const NARROW = /^[ -~·×–…›•←-↓─-▟■▸○●✓✗⠀-⣿]*$/;
/** Only the lines in view are wrapped, so no line may be very long. */
const LINE_PIECES = /[^]{1,4000}/gu;

export function span(text: string, ...styles: SpanStyle[]): StyledSpan {
  return { text: printable(text).replaceAll("\t", "    ").replace(/[\n\p{Zl}\p{Zp}]/gu, " "), styles };
}

export function rowsOf(text: string, ...styles: SpanStyle[]): TextRow[] {
  const lines = printable(text).split("\n");
  return lines.flatMap((line) => line.match(LINE_PIECES) ?? [""]).map((line) => [span(line, ...styles)]);
}

export function rowsOfLine({ text, tone }: Line): TextRow[] {
  return rowsOf(text, tone);
}

export function indent(rows: TextRow[], margin: StyledSpan = span("  ")): TextRow[] {
  return rows.map((row) => [margin, ...row]);
}

export function joined(parts: TextRow[], between: StyledSpan): TextRow {
  return parts.flatMap((part, index) => index > 0 ? [between, ...part] : part);
}

export function graphemesOf(text: string): string[] {
  return NARROW.test(text) ? [...text] : Array.from(new Intl.Segmenter().segment(text), ({ segment }) => segment);
}

export function cellsOf(text: string): number {
  return NARROW.test(text) ? text.length : stringWidth(text);
}

export function widthOf(row: TextRow): number {
  return row.reduce((sum, { text }) => sum + cellsOf(text), 0);
}

export function textOf(row: TextRow): string {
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
export function cut(row: TextRow, width: number): TextRow {
  if (widthOf(row) <= width) return row;
  const kept: TextRow = [];
  let available = width - 1;
  for (const { text, styles } of available < 0 ? [] : row) {
    const head = headOf(text, available);
    if (head !== text) return [...kept, { text: `${head}…`, styles }];
    kept.push({ text, styles });
    available -= cellsOf(text);
  }
  return kept;
}

/** Exactly `width` cells. */
export function fit(row: TextRow, width: number): TextRow {
  const kept = cut(row, width);
  return [...kept, span(" ".repeat(Math.max(0, width - widthOf(kept))))];
}

/** One part at each edge. If they do not fit, the left one is cut. */
export function spread(left: TextRow, right: TextRow, width: number): TextRow {
  return cut([...fit(left, width - widthOf(right) - 1), span(" "), ...right], width);
}

export function paint(row: TextRow, coloured: boolean): string {
  return row.map(({ text, styles }) => {
    const codes = styles.flatMap((style) => EFFECTS[style] ?? (coloured ? COLOURS[style] : undefined) ?? []);
    return text && codes.length > 0 ? `\x1b[${codes.join(";")}m${text}\x1b[0m` : text;
  }).join("");
}
