/** The layout of a text that is made of facts and headed parts. */
import { indent, span, type TextRow } from "../text/rows.ts";

const LABEL_CELLS = 8;

/** Those with no value are left out. */
export function facts(values: Record<string, string | TextRow | undefined | false>): TextRow[] {
  const cells = Math.max(LABEL_CELLS, ...Object.keys(values).map((name) => name.length + 1));
  return Object.entries(values).flatMap(([name, value]) => {
    const label = { ...span(name.padEnd(cells), "quiet"), isLabel: true };
    return value ? [[label, ...typeof value === "string" ? [span(value)] : value]] : [];
  });
}

/** Nothing, if it has no rows. */
export function section(heading: string, rows: TextRow[]): TextRow[] {
  return rows.length > 0 ? [[], [span(heading, "heading")], ...indent(rows)] : [];
}
