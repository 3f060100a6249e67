import type { Line, Tone } from "../../src/protocol/describe_entry.ts";
import type { LiveOutput } from "../../src/protocol/events.ts";
import { type Size, span, type TextRow } from "../text/rows.ts";
import { wrap } from "../text/wrap.ts";

const KEPT_LINES = 200;
const KEPT_LINE_CHARS = 2000;
const TONES: Record<LiveOutput["source"], Tone> = {
  text: "plain",
  thinking: "quiet",
  stdout: "plain",
  stderr: "warning",
};

interface TailLine extends Line {
  node?: string;
  /** It is set only for streamed text. */
  source?: LiveOutput["source"];
  /** The line is not complete yet. */
  open?: boolean;
}

/** The last lines of what a run's tools and models are saying. It takes the same memory however much they say. */
export class Tail {
  #lines: TailLine[] = [];

  push({ node, source, text }: LiveOutput): void {
    let line = this.#lines.findLast((line) => line.open && line.node === node && line.source === source);
    const pieces = text.split("\n");
    if (line && pieces.length > KEPT_LINES) line.open = false;
    pieces.slice(-KEPT_LINES).forEach((piece, index, { length }) => {
      const open = index === length - 1;
      if (open && !piece) return;
      if (!line?.open) this.#lines.push(line = { node, source, tone: TONES[source], text: "" });
      // A progress bar starts its line again with a carriage return. The copy lets go of the chunk that it was cut from.
      line.text = structuredClone((line.text + piece).slice(-KEPT_LINE_CHARS).replace(/^.*\r(?=.)/s, ""));
      line.open = open;
    });
    this.#trim();
  }

  clear(node: string | undefined): void {
    this.#lines = this.#lines.filter((line) => line.node !== node);
  }

  note(line: Line, node?: string): void {
    this.#lines.push({ ...line, node });
    this.#trim();
  }

  of(node: string): TextRow[] {
    return this.#lines.filter((line) => line.node === node).map(({ text, tone }) => [span(text, tone)]);
  }

  /** With `named`, streamed lines say which node they come from. */
  draw({ width, height }: Size, named: boolean): TextRow[] {
    const rows: TextRow[] = [];
    for (const { node, source, text, tone } of this.#lines.toReversed()) {
      if (rows.length >= height) break;
      const margin = source ? [span(named && node ? `${node} │ ` : "│ ", "quiet")] : [];
      const available = width - (margin[0]?.text.length ?? 0);
      rows.unshift(...wrap([span(text, tone)], available).map((row) => [...margin, ...row]));
    }
    return rows.slice(-height);
  }

  #trim(): void {
    this.#lines.splice(0, Math.max(0, this.#lines.length - KEPT_LINES));
  }
}
