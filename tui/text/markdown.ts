import { Lexer, type MarkedToken, type Token, type Tokens } from "marked";
import { printable } from "../../src/base/terminal_text.ts";
import { fit, indent, joined, rowsOf, span, type SpanStyle, textOf, type TextRow, widthOf } from "./rows.ts";

/** Some inputs take the lexer quadratic time. */
const MAX_CHARS = 50_000;

/** The rows are not yet wrapped. `width` decides only how tables are laid out. */
export function markdown(text: string, width: number): TextRow[] {
  return text.length > MAX_CHARS ? rowsOf(text) : blocks(new Lexer().lex(printable(text)), width);
}

function blocks(tokens: Token[], width: number, { tight = false } = {}): TextRow[] {
  const parts = tokens.map((token) => block(token as MarkedToken, width)).filter((rows) => rows.length > 0);
  return parts.flatMap((rows, index) => index > 0 && !tight ? [[], ...rows] : rows);
}

function block(token: MarkedToken, width: number): TextRow[] {
  switch (token.type) {
    case "space":
    case "checkbox":
      return [];
    case "heading":
      return inline(token.tokens, token.depth <= 2 ? ["heading", "accent"] : ["heading"]);
    case "paragraph":
      return inline(token.tokens, []);
    case "text":
      return inline([token], []);
    case "code":
      return indent(rowsOf(token.text, "accent"));
    case "blockquote":
      return indent(blocks(token.tokens, width - 2), span("│ ", "quiet"));
    case "list":
      return token.items.flatMap((item, index) => {
        const marker = token.ordered ? `${Number(token.start) + index}. ` : "• ";
        const box = item.task ? [span(item.checked ? "[x] " : "[ ] ")] : [];
        const [first = [], ...rest] = blocks(item.tokens, width - marker.length, { tight: !item.loose });
        return [[span(marker, "quiet"), ...box, ...first], ...indent(rest, span(" ".repeat(marker.length)))];
      });
    case "table":
      return table(token, width);
    case "hr":
      return [[span("─".repeat(Math.max(3, Math.min(width, 40))), "quiet")]];
    default:
      return rowsOf(token.raw.trimEnd());
  }
}

function inline(tokens: Token[], styles: SpanStyle[]): TextRow[] {
  const rows: TextRow[] = [[]];
  for (const { text, styles: own } of pieces(tokens, styles)) {
    text.split("\n").forEach((line, index) => {
      if (index > 0) rows.push([]);
      rows.at(-1)!.push(span(line, ...own));
    });
  }
  return rows;
}

function pieces(tokens: Token[], styles: SpanStyle[]): { text: string; styles: SpanStyle[] }[] {
  return (tokens as MarkedToken[]).flatMap((token) => {
    switch (token.type) {
      case "strong":
        return pieces(token.tokens, [...styles, "heading"]);
      case "em":
        return pieces(token.tokens, [...styles, "italic"]);
      case "del":
        // A single tilde more often means "about".
        return token.raw.startsWith("~~") ? pieces(token.tokens, [...styles, "strike"]) : { text: token.raw, styles };
      case "codespan":
        return { text: token.text, styles: [...styles, "accent"] };
      case "link":
      case "image": {
        // The address is always shown, since a model can label a link as it likes.
        const address = token.href === token.text ? [] : [{ text: ` (${token.href})`, styles: ["quiet" as const] }];
        return [...pieces(token.tokens, [...styles, "underline"]), ...address];
      }
      case "checkbox":
        return [];
      case "br":
        return { text: "\n", styles };
      case "escape":
        return { text: token.text, styles };
      case "text":
        return token.tokens ? pieces(token.tokens, styles) : { text: token.text, styles };
      default:
        return { text: token.raw, styles };
    }
  });
}

function table({ header, rows, align }: Tokens.Table, width: number): TextRow[] {
  const titles = header.map((cell) => inline(cell.tokens, ["heading"]).flat());
  const body = rows.map((cells) => cells.map((cell) => inline(cell.tokens, []).flat()));
  const widths = titles.map((_, column) => Math.max(...[titles, ...body].map((cells) => widthOf(cells[column] ?? []))));
  if (widths.reduce((sum, cells) => sum + cells + 2, -2) > width) {
    // The table is too wide for columns, and no cell may be cut.
    return body.flatMap((cells, index) => [
      ...index > 0 ? [[]] : [],
      ...cells.map((cell, column) => [span(`${textOf(titles[column] ?? [])}: `, "heading"), ...cell]),
    ]);
  }
  const rule = widths.map((cells) => [span("─".repeat(cells), "quiet")]);
  const aligned = (cell: TextRow, column: number): TextRow =>
    align[column] === "right"
      ? [span(" ".repeat(widths[column]! - widthOf(cell))), ...cell]
      : fit(cell, widths[column]!);
  return [titles, rule, ...body].map((cells) => joined(cells.map(aligned), span("  ")));
}
