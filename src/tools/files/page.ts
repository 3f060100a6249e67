/** The part of a text that one read gives. */
import { Buffer } from "node:buffer";
import { formatNumber } from "../../base/text.ts";

/** For the note at the end, and the mark around untrusted text. */
const RESERVED_CHARS = 200;
/** The gate cuts any output that is longer than 200,000 bytes. */
const MAX_BYTES = 190_000;

/** Takes a text in pieces, and keeps the wanted lines for as long as they fit. Its memory is bounded by `maxChars`. */
export class TextPage {
  /** How many lines it has met. */
  total = 0;
  /** The last line that it holds whole. */
  last: number;
  #text = "";
  #bytes = 0;
  #line = "";
  #isAtLineStart = true;
  #isFull = false;
  readonly #maxChars: number;
  readonly #maxBytes: number;

  constructor(readonly first: number, private readonly wantedLast: number, maxChars: number) {
    this.last = first - 1;
    this.#maxChars = Math.max(maxChars - RESERVED_CHARS, maxChars / 2);
    this.#maxBytes = maxChars === Infinity ? Infinity : MAX_BYTES;
  }

  add(piece: string): void {
    for (let start = 0; start < piece.length;) {
      const end = piece.indexOf("\n", start) + 1 || piece.length;
      if (this.#isAtLineStart) this.total++;
      this.#isAtLineStart = piece[end - 1] === "\n";
      if (!this.#isFull && this.total >= this.first && this.total <= this.wantedLast) {
        this.#keep(piece.slice(start, end));
      }
      start = end;
    }
  }

  /** Call it once, at the end. With `annotated`, a part of the text ends with a note that says which lines it is. */
  finish(annotated: boolean): string {
    if (this.#line !== "" && !this.#isFull) this.#endLine();
    const { first, last, total } = this;
    if (!annotated || first === 1 && last === total) return this.#text;
    const readOn = (line: number): string => line <= total ? ` Read on with start_line ${line}.` : "";
    if (last < first) {
      // It is cut between words where it can be: half a secret would get past the redactor.
      const start = this.#line.slice(0, Math.min(this.#maxChars, MAX_BYTES / 3)).toWellFormed();
      const shown = start.slice(0, -500) + start.slice(-500).replace(/[\w+/=.-]+$/, "");
      const note = `Line ${first} of ${total} is too long: these are its first ${
        formatNumber(shown.length)
      } characters.`;
      return `${shown}\n[${note} Use code for the rest.${readOn(first + 1)}]`;
    }
    const text = this.#text.endsWith("\n") ? this.#text : `${this.#text}\n`;
    return `${text}[Lines ${first}-${last} of ${total}.${this.#isFull ? ` No more fit.${readOn(last + 1)}` : ""}]`;
  }

  #keep(part: string): void {
    this.#line += part;
    this.#bytes += Buffer.byteLength(part);
    this.#isFull = this.#text.length + this.#line.length > this.#maxChars || this.#bytes > this.#maxBytes;
    if (this.#isAtLineStart && !this.#isFull) this.#endLine();
  }

  #endLine(): void {
    this.#text += this.#line;
    this.#line = "";
    this.last++;
  }
}
