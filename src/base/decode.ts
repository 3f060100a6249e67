/** The one rule for what is text: UTF-16 if a byte order mark says so, else UTF-8. Other encodings would be a guess. */
import { Buffer } from "node:buffer";

export type Encoding = "utf-8" | "utf-16le" | "utf-16be";

export interface DecodeOptions {
  /** More bytes follow, so the last character may be incomplete. */
  partial?: boolean;
  /** Keeps the byte order mark of UTF-8, for text that may be written out again and must give the same bytes. */
  keepUtf8Mark?: boolean;
}

/** The message is a clause that names the cause, to follow "Cannot read FILE: ". */
export class NotTextError extends Error {
  override name = "NotTextError";
  readonly isBinary: boolean;
  /** The first line at fault among the bytes that were being decoded. */
  readonly line: number;

  constructor(bytes: Uint8Array, encoding: Encoding) {
    const lossy = new TextDecoder(encoding).decode(bytes);
    const isBinary = lossy.includes("\0");
    super(
      isBinary
        ? "it is binary data, or UTF-16 without a byte order mark"
        : `it is not ${encoding.toUpperCase()} text. Save it as UTF-8`,
    );
    this.isBinary = isBinary;
    this.line = lineAt(lossy, lossy.indexOf(isBinary ? "\0" : "\ufffd"));
  }
}

export function encodingOf([first, second]: Uint8Array): Encoding {
  if (first === 0xff && second === 0xfe) return "utf-16le";
  return first === 0xfe && second === 0xff ? "utf-16be" : "utf-8";
}

/** Returns the text without its byte order mark, or the reason why the bytes are not text. */
export function decode(bytes: Uint8Array, options?: DecodeOptions): string | NotTextError {
  return chunkDecoder(bytes, options)(bytes);
}

/** Like `decode`, for bytes that come in chunks. `start` is the first of them. An empty chunk marks the end. */
export function chunkDecoder(
  start: Uint8Array,
  { partial = false, keepUtf8Mark = false }: DecodeOptions = {},
): (chunk: Uint8Array) => string | NotTextError {
  const encoding = encodingOf(start);
  const decoder = new TextDecoder(encoding, { fatal: true, ignoreBOM: keepUtf8Mark && encoding === "utf-8" });
  return (chunk) => {
    try {
      const text = decoder.decode(chunk, { stream: partial && chunk.length > 0 });
      if (!text.includes("\0")) return text;
    } catch (error) {
      if (!(error instanceof TypeError)) throw error;
    }
    return new NotTextError(chunk, encoding);
  };
}

/** Writes `text` in the encoding of `original`, with a byte order mark if that has one. */
export function encodeLike(original: Uint8Array, text: string): Buffer {
  const encoding = encodingOf(original);
  if (encoding === "utf-8") {
    const isMarked = original[0] === 0xef && original[1] === 0xbb && original[2] === 0xbf;
    return Buffer.from(isMarked ? `\ufeff${text}` : text);
  }
  const bytes = Buffer.from(`\ufeff${text}`.toWellFormed(), "utf16le");
  return encoding === "utf-16be" ? bytes.swap16() : bytes;
}

export function lineAt(text: string, index: number): number {
  let line = 1;
  for (let at = text.indexOf("\n"); at !== -1 && at < index; at = text.indexOf("\n", at + 1)) line++;
  return line;
}
