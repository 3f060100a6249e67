import { cellsOf, headOf, span, textOf, type TextRow, widthOf } from "./rows.ts";

/** Indentation and quotation bars, then a list's marker or a log's time. */
const MARGIN = /^[ │]*(?:[-•] |\d+\. |\d\d:\d\d:\d\d +)?/;

/**
 * Breaks between words where it can, and drops nothing but the one space at a break. Later rows hang under the first
 * one's text, so a long argument cannot look like a line of the card around it.
 */
export function wrap(row: TextRow, width: number): TextRow[] {
  if (widthOf(row) <= width || width < 4) return [row];
  const lead = row[0]?.isLabel ? row[0].text : MARGIN.exec(textOf(row))![0];
  const margin = span(lead.replace(/[^│]/g, " ").slice(0, width / 2), "quiet");
  const rows: TextRow[] = [[]];
  let used = 0;
  const breakRow = (): void => {
    rows.push([margin]);
    used = margin.text.length;
  };

  for (const { text, styles } of row) {
    for (let word of text.match(/ |[^ ]+/g) ?? []) {
      const cells = cellsOf(word);
      if (used + cells > width && margin.text.length + cells <= width) {
        breakRow();
        if (word === " ") continue;
      }
      while (true) {
        const head = headOf(word, width - used) || (used > margin.text.length ? "" : word);
        append(rows.at(-1)!, head, styles);
        used += cellsOf(head);
        word = word.slice(head.length);
        if (!word) break;
        breakRow();
      }
    }
  }
  return rows;
}

function append(row: TextRow, text: string, styles: TextRow[number]["styles"]): void {
  const last = row.at(-1);
  if (last?.styles === styles) row[row.length - 1] = { text: last.text + text, styles };
  else row.push({ text, styles });
}

export function wrapAll(rows: TextRow[], width: number): TextRow[] {
  return rows.flatMap((row) => wrap(row, width));
}
