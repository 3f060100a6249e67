import type { Line, Tone } from "../../src/protocol/describe_entry.ts";
import type { LiveOutput } from "../../src/protocol/events.ts";
import { type Row, type Size, span } from "../text/rows.ts";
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
  /** Only streamed text has one. */
  source?: LiveOutput["source"];
  /** Its stream has not yet ended it. */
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

  /** Ends what the node was saying. Returns whether that is the last that was heard of it. */
  end(node: string | undefined): boolean {
    const own = this.#lines.filter((line) => line.node === node);
    for (const line of own) line.open = false;
    return own.at(-1)?.source !== undefined;
  }

  note(line: Line, node?: string): void {
    this.#lines.push({ ...line, node });
    this.#trim();
  }

  of(node: string): Row[] {
    return this.#lines.filter((line) => line.node === node).map(({ text, tone }) => [span(text, tone)]);
  }

  /** With `named`, streamed lines say which node they come from. */
  draw({ width, height }: Size, named: boolean): Row[] {
    const rows: Row[] = [];
    for (const { node, source, text, tone } of this.#lines.toReversed()) {
      if (rows.length >= height) break;
      const margin = source ? [span(named && node ? `${node} │ ` : "│ ", "quiet")] : [];
      const room = width - (margin[0]?.text.length ?? 0);
      rows.unshift(...wrap([span(text, tone)], room).map((row) => [...margin, ...row]));
    }
    return rows.slice(-height);
  }

  #trim(): void {
    this.#lines.splice(0, Math.max(0, this.#lines.length - KEPT_LINES));
  }
}
