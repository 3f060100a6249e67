/** Everything that the commands print goes through here, so no control character of a tool or a model gets out. */
import { printable, printableJson, writeAll } from "../base/terminal_text.ts";
import type { Line, Tone } from "../protocol/describe_entry.ts";

type OutputStream = Pick<typeof Deno.stdout, "writeSync" | "isTerminal">;

const COLOURS: Record<Tone, string> = { heading: "1", plain: "", quiet: "2", good: "32", bad: "31", warning: "33" };

export class Output {
  readonly isTerminal: boolean;
  readerIsGone = false;
  readonly #coloured: boolean;

  constructor(private readonly stream: OutputStream, env: Record<string, string>) {
    this.isTerminal = stream.isTerminal();
    this.#coloured = this.isTerminal && !env.NO_COLOR && env.TERM !== "dumb";
  }

  /** One line, made of pieces that may each have a tone. */
  line(...pieces: (string | Line)[]): void {
    this.#write(`${pieces.map((piece) => this.#paint(piece)).join("")}\n`);
  }

  lines(lines: (string | Line)[]): void {
    if (lines.length > 0) this.#write(`${lines.map((line) => this.#paint(line)).join("\n")}\n`);
  }

  /** Text with no line break after it. With `over`, it replaces the current line of a terminal. */
  partial(text: string, { over = false } = {}): void {
    this.#write((over ? "\r\x1b[K" : "") + printable(text));
  }

  /** For a file or a pipe, where a patch must keep its carriage returns. A terminal still gets only what is printable. */
  verbatim(text: string): void {
    this.#write(this.isTerminal ? printable(text) : text);
  }

  json(value: unknown, { compact = false } = {}): void {
    this.#write(`${printableJson(value, compact || !this.isTerminal ? undefined : 2)}\n`);
  }

  /** Columns as wide as their content. The last is not padded. */
  table(rows: (string | Line)[][], { rightAligned = [] }: { rightAligned?: number[] } = {}): void {
    const cells = rows.map((row) =>
      row.map((cell): Line => typeof cell === "string" ? { tone: "plain", text: cell } : cell)
    );
    const widths = cells[0]?.map((_, column) => Math.max(...cells.map((row) => row[column]?.text.length ?? 0))) ?? [];
    const aligned = ({ tone, text }: Line, column: number, row: Line[]): string => {
      const width = widths[column] ?? 0;
      const last = column === row.length - 1;
      const padded = rightAligned.includes(column) ? text.padStart(width) : last ? text : text.padEnd(width);
      return this.#paint({ tone, text: last ? padded : `${padded}  ` });
    };
    this.#write(cells.map((row) => `${row.map(aligned).join("")}\n`).join(""));
  }

  #paint(piece: string | Line): string {
    if (typeof piece === "string") return printable(piece);
    const colour = this.#coloured && COLOURS[piece.tone];
    return colour ? `\x1b[${colour}m${printable(piece.text)}\x1b[0m` : printable(piece.text);
  }

  #write(text: string): void {
    if (!writeAll(this.stream, text)) this.readerIsGone = true;
  }
}

export function toned(tone: Tone, text: string): Line {
  return { tone, text };
}
