/** Frames, and ways to put them together. */
import { cut, fit, joined, type Size, span, type SpanStyle, type TextRow, widthOf } from "../text/rows.ts";

export interface PanelFrame {
  title: string | TextRow;
  /** Set into the lower edge. */
  note?: TextRow;
  border?: SpanStyle;
}

/** The space that a panel of this size has for its content. */
export function inside({ width, height }: Size): Size {
  return { width: Math.max(1, width - 4), height: Math.max(1, height - 2) };
}

export function panel({ title, note = [], border = "quiet" }: PanelFrame, content: TextRow[], size: Size): TextRow[] {
  const { width, height } = inside(size);
  const edge = (text: string): TextRow[number] => span(text, border);
  const label = (row: TextRow): TextRow => row.length > 0 ? [span(" "), ...cut(row, width - 2), span(" ")] : [];
  const rule = (row: TextRow): string => "─".repeat(Math.max(0, width - widthOf(label(row))));
  const heading = typeof title === "string" ? [span(title, "heading")] : title;
  return [
    [edge("╭─"), ...label(heading), edge(`${rule(heading)}─╮`)],
    ...Array.from({ length: height }, (_, index) => [edge("│ "), ...fit(content[index] ?? [], width), edge(" │")]),
    [edge(`╰─${rule(note)}`), ...label(note), edge("─╯")],
  ];
}

/** For panels of one height. */
export function beside(left: TextRow[], right: TextRow[]): TextRow[] {
  return left.map((row, index) => [...row, ...right[index] ?? []]);
}

export function tabs(names: string[], chosen: number): TextRow {
  const tab = (name: string, index: number): TextRow => [
    index === chosen ? span(`[${name}]`, "accent", "heading") : span(` ${name} `, "quiet"),
  ];
  return joined(names.map(tab), span(" "));
}

/** How much of an allowance is used. */
export function gauge(part: number, width: number): TextRow {
  const filled = part > 0 ? Math.max(1, Math.round(Math.min(part, 1) * width)) : 0;
  const tone = part >= 0.9 ? "bad" : part >= 0.7 ? "warning" : "good";
  return [span("━".repeat(filled), tone), span("─".repeat(width - filled), "quiet")];
}
