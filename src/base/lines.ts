import { Buffer } from "node:buffer";

export const MAX_LINE_MB = 10;

const NEWLINE = 10;

export class LongLineError extends Error {
  override message = `a line is longer than the limit of ${MAX_LINE_MB} MB`;
}

/** Cuts a stream of bytes into the lines of a protocol, in bounded memory. Blank lines are left out. */
export class Lines {
  #parts: Uint8Array[] = [];
  #size = 0;

  /** The lines that these bytes complete. */
  *push(bytes: Uint8Array): Generator<string> {
    let start = 0;
    for (let end; (end = bytes.indexOf(NEWLINE, start)) >= 0; start = end + 1) {
      if (end === start && this.#size === 0) continue;
      this.#keep(bytes.subarray(start, end));
      yield* this.end();
    }
    // A copy, since the writer may reuse its buffer.
    if (start < bytes.length) this.#keep(Buffer.from(bytes.subarray(start)));
  }

  /** The last line, if it had no line break. */
  *end(): Generator<string> {
    const line = Buffer.concat(this.#parts).toString().trim();
    [this.#parts, this.#size] = [[], 0];
    if (line) yield line;
  }

  #keep(part: Uint8Array): void {
    if ((this.#size += part.length) > MAX_LINE_MB * 2 ** 20) throw new LongLineError();
    this.#parts.push(part);
  }
}
