/** Frames, and ways to put them together. */
import { cut, fit, joined, type Row, type Size, span, type Style, widthOf } from "../text/rows.ts";

interface Frame {
  title: Row;
  /** Set into the lower edge. */
  note?: Row;
  border?: Style;
}

/** The room that a panel of this size has for its content. */
export function inside({ width, height }: Size): Size {
  return { width: Math.max(1, width - 4), height: Math.max(1, height - 2) };
}

export function panel({ title, note = [], border = "quiet" }: Frame, content: Row[], size: Size): Row[] {
  const { width, height } = inside(size);
  const edge = (text: string): Row[number] => span(text, border);
  const label = (row: Row): Row => row.length > 0 ? [span(" "), ...cut(row, width - 2), span(" ")] : [];
  const rule = (row: Row): string => "─".repeat(Math.max(0, width - widthOf(label(row))));
  return [
    [edge("╭─"), ...label(title), edge(`${rule(title)}─╮`)],
    ...Array.from({ length: height }, (_, index) => [edge("│ "), ...fit(content[index] ?? [], width), edge(" │")]),
    [edge(`╰─${rule(note)}`), ...label(note), edge("─╯")],
  ];
}

export function titled(text: string): Row {
  return [span(text, "heading")];
}

/** For panels of one height. */
export function beside(left: Row[], right: Row[]): Row[] {
  return left.map((row, index) => [...row, ...right[index] ?? []]);
}

export function tabs(names: string[], chosen: number): Row {
  const tab = (name: string, index: number): Row => [
    index === chosen ? span(`[${name}]`, "accent", "heading") : span(` ${name} `, "quiet"),
  ];
  return joined(names.map(tab), span(" "));
}

/** How much of an allowance is used. */
export function gauge(part: number, width: number): Row {
  const filled = part > 0 ? Math.max(1, Math.round(Math.min(part, 1) * width)) : 0;
  const tone = part >= 0.9 ? "bad" : part >= 0.7 ? "warning" : "good";
  return [span("━".repeat(filled), tone), span("─".repeat(width - filled), "quiet")];
}
