import { Buffer } from "node:buffer";
import { dirname } from "node:path";
import { decode, encodingOf } from "../../base/decode.ts";

const INLINE_BYTES = 200_000;
const TAIL_BYTES = 40_000;
const FILE_BYTES = 100_000_000;

/** Gathers a stream in bounded memory. What does not fit the journal, or is not plain UTF-8, goes whole to `path`. */
export class Capture {
  #head: Uint8Array[] = [];
  #tail: Uint8Array = new Uint8Array();
  #size = 0;
  #file?: Deno.FsFile;

  constructor(private readonly path: string) {}

  write(bytes: Uint8Array): void {
    const before = this.#size;
    this.#size += bytes.length;
    if (this.#size > INLINE_BYTES) {
      const last = this.#file ? [this.#tail] : this.#head;
      this.#tail = Buffer.concat([...last, bytes.subarray(-TAIL_BYTES)]).subarray(-TAIL_BYTES);
      this.#store(bytes.subarray(0, Math.max(0, FILE_BYTES - before)));
    }
    // A copy, since the writer may reuse its buffer.
    if (before < INLINE_BYTES) this.#head.push(Buffer.from(bytes.subarray(0, INLINE_BYTES - before)));
  }

  finish(): { text: string; file?: string; overflow?: boolean } {
    if (this.#size === 0) return { text: "" };
    const head = Buffer.concat(this.#head);
    if (!this.#file) {
      const text = head.toString();
      if (decode(head) === text) return { text };
      this.#store(new Uint8Array()).close();
      return { text: legible(head, head) + noteOn(head, false), file: this.path };
    }
    const overflow = this.#size > FILE_BYTES;
    if (overflow) this.#store(Buffer.from("\n[cut: the output passed the limit of 100 MB]\n"));
    this.#file.close();
    // Whole lines only: half of a secret would get past the redactor.
    const start = withoutPartialLine(legible(head.subarray(0, INLINE_BYTES - TAIL_BYTES), head), "end");
    const end = withoutPartialLine(legible(this.#tail, head), "start");
    const kept = overflow ? "the first 100 MB are" : "all of it is";
    return {
      text: `${start}\n[… cut from ${this.#size} bytes; ${kept} in ${this.path} …]\n${end}${noteOn(head, true)}`,
      file: this.path,
      overflow,
    };
  }

  #store(bytes: Uint8Array): Deno.FsFile {
    let pending = bytes;
    if (!this.#file) {
      Deno.mkdirSync(dirname(this.path), { recursive: true, mode: 0o700 });
      this.#file = Deno.openSync(this.path, { write: true, create: true, truncate: true, mode: 0o600 });
      pending = Buffer.concat([...this.#head, bytes]);
    }
    while (pending.length > 0) pending = pending.subarray(this.#file.writeSync(pending));
    return this.#file;
  }
}

/** A program's output is worth showing even with faults in it, so each is replaced by U+FFFD. */
function legible(bytes: Uint8Array, head: Uint8Array): string {
  return new TextDecoder(encodingOf(head)).decode(bytes);
}

function noteOn(head: Uint8Array, partial: boolean): string {
  const text = decode(head, { partial });
  return typeof text === "string" ? "" : `\n[This is not shown exactly: ${text.message}]`;
}

/** Drops the line that a cut went through or, of a very long line, its nearest thousand characters. */
function withoutPartialLine(text: string, side: "start" | "end"): string {
  const most = 1000;
  if (side === "end") return text.slice(0, Math.max(text.lastIndexOf("\n"), text.length - most));
  const newline = text.slice(0, most).indexOf("\n");
  return text.slice(newline < 0 ? most : newline + 1);
}
