/** As much HTTP/1.1 as the proxy needs. It is strict, since a server might read a doubtful message differently. */
import { Buffer } from "node:buffer";

const MAX_HEAD_BYTES = 65_536;
const HOP_BY_HOP = ["connection", "keep-alive", "proxy-authorization", "proxy-connection", "te", "upgrade"];

export class MalformedError extends Error {}

type HttpHeader = [name: string, value: string];

export interface Head {
  startLine: string;
  headers: HttpHeader[];
}

/** Reads a stream only as far as it is asked to, which is what passes back-pressure on. */
export class MessageReader {
  #pending: Uint8Array = new Uint8Array();

  /** `pull` gives the next bytes, or undefined at the end. */
  constructor(private readonly pull: () => Promise<Uint8Array | undefined>) {}

  /** The next `length` bytes, or all up to the end. */
  async *bytes(length = Infinity): AsyncGenerator<Uint8Array> {
    for (let left = length; left > 0 && await this.#fill();) {
      const piece = this.#take(left);
      left -= piece.length;
      yield piece;
    }
  }

  async head(): Promise<Head> {
    const startLine = await this.#line(MAX_HEAD_BYTES);
    const headers: HttpHeader[] = [];
    for (
      let maxBytes = MAX_HEAD_BYTES - startLine.length, line;
      (line = await this.#line(maxBytes));
      maxBytes -= line.length + 2
    ) {
      const [, name, value] = /^([\w!#$%&'*+.^`|~-]+):(.*)$/.exec(line) ?? [];
      if (name === undefined || value === undefined) throw new MalformedError("a header is malformed");
      headers.push([name, value.replace(/^[ \t]+/, "")]);
    }
    return { startLine, headers };
  }

  /** A request's body and not a byte more. Throws at once if its length is in doubt. */
  body(head: Head): AsyncGenerator<Uint8Array> {
    const [lengths, codings] = [valuesOf(head, "content-length"), valuesOf(head, "transfer-encoding")];
    const [[length = "0"], [coding]] = [lengths, codings];
    if (lengths.length + codings.length > 1 || !/^\d{1,15}$/.test(length) || !/^chunked$/i.test(coding ?? "chunked")) {
      throw new MalformedError("the length of the body is unclear");
    }
    return coding ? this.#chunks() : this.bytes(Number(length));
  }

  /** Frames each chunk anew, without extensions or trailers. */
  async *#chunks(): AsyncGenerator<Uint8Array> {
    for (let size = -1; size !== 0;) {
      const [, digits] = /^([\da-f]{1,12})(?:;.*)?$/i.exec(await this.#line(MAX_HEAD_BYTES)) ?? [];
      if (!digits) throw new MalformedError("a chunk is malformed");
      size = parseInt(digits, 16);
      yield Buffer.from(`${digits}\r\n`);
      yield* this.bytes(size);
      if (await this.#line(MAX_HEAD_BYTES) && size > 0) throw new MalformedError("a chunk is longer than it says");
      yield Buffer.from("\r\n");
    }
  }

  async #line(maxBytes: number): Promise<string> {
    let line = "";
    while (!line.endsWith("\n")) {
      if (!await this.#fill()) throw new MalformedError("it ends early");
      line += Buffer.from(this.#take(this.#pending.indexOf(10) + 1 || Infinity)).toString("latin1");
      if (line.length > maxBytes) throw new MalformedError(`its headers are over the limit of ${MAX_HEAD_BYTES} bytes`);
    }
    line = line.replace(/\r?\n$/, "");
    if (/[^\t -~\x80-\xff]/.test(line)) throw new MalformedError("it holds a control character");
    return line;
  }

  async #fill(): Promise<boolean> {
    while (!this.#pending.length) {
      const bytes = await this.pull();
      if (!bytes) return false;
      this.#pending = bytes;
    }
    return true;
  }

  #take(length: number): Uint8Array {
    const piece = this.#pending.subarray(0, length);
    this.#pending = this.#pending.subarray(piece.length);
    return piece;
  }
}

function valuesOf({ headers }: Head, name: string): string[] {
  return headers.filter(([key]) => key.toLowerCase() === name).map(([, value]) => value.trim());
}

/** The headers to pass on, saying that the connection ends with this message. */
export function closingHeaders(headers: HttpHeader[]): HttpHeader[] {
  return [...headers.filter(([name]) => !HOP_BY_HOP.includes(name.toLowerCase())), ["Connection", "close"]];
}

export function encodeHead({ startLine, headers }: Head): Uint8Array {
  return Buffer.from([startLine, ...headers.map((header) => header.join(": ")), "", ""].join("\r\n"), "latin1");
}
