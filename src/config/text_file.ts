/** Reads what a person wrote, however their editor saved it. */

import { Buffer, isUtf8 } from "node:buffer";
import { InputError, messageOf } from "../protocol/errors.ts";

const MAX_MB = 5;
const MAX_BYTES = MAX_MB * 1024 * 1024;

/** `what` names the file in errors, as in "the plan". Line ends come back as "\n". */
export function readText(path: string, what: string): string {
  const text = readTextIfPresent(path, what);
  if (text === undefined) throw new InputError(`Cannot read ${what} ${path}: there is no such file.`);
  return text;
}

export function readTextIfPresent(path: string, what: string): string | undefined {
  let bytes: Uint8Array;
  try {
    bytes = readPastLimit(path);
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return undefined;
    throw new InputError(`Cannot read ${what} ${path}: ${explainFileError(error)}.`, { cause: error });
  }
  return decodeText(bytes, `${what} ${path}`);
}

/** Takes UTF-8 and UTF-16, with or without a byte order mark. Any other encoding would be a guess. */
export function decodeText(bytes: Uint8Array, what: string): string {
  checkSize(bytes.length, what);
  const encoding = detectEncoding(bytes);
  const text = new TextDecoder(encoding).decode(bytes).replace(/\r\n?/g, "\n");
  if (text.includes("\0")) {
    throw new InputError(`Cannot read ${what}:${lineAt(text, text.indexOf("\0"))}: it is binary data, not text.`);
  }
  if (text.includes("\ufffd") && (encoding !== "utf-8" || !isUtf8(bytes))) {
    const line = lineAt(text, text.indexOf("\ufffd"));
    throw new InputError(
      `Cannot read ${what}:${line}: this line is not valid ${encoding.toUpperCase()}. Save it as UTF-8.`,
    );
  }
  return text;
}

export function checkSize(bytes: number, what: string): void {
  if (bytes > MAX_BYTES) throw new InputError(`Cannot read ${what}: it is larger than the limit of ${MAX_MB} MB.`);
}

export function lineAt(text: string, index: number): number {
  let line = 1;
  for (let at = text.indexOf("\n"); at !== -1 && at < index; at = text.indexOf("\n", at + 1)) line++;
  return line;
}

export function explainFileError(error: unknown): string {
  if (error instanceof Deno.errors.IsADirectory) return "it is a folder";
  if (error instanceof Deno.errors.NotADirectory) return "part of its path is a file, not a folder";
  if (error instanceof Deno.errors.AlreadyExists) return "a file of that name is in the way";
  if (error instanceof Deno.errors.PermissionDenied) return "permission is denied";
  return messageOf(error).replace(/ \(os error.*/s, "");
}

/** Stops just past the limit, since a pipe or a device has no size to ask for and may never end. */
function readPastLimit(path: string): Uint8Array {
  using file = Deno.openSync(path);
  const chunks: Uint8Array[] = [];
  for (let total = 0; total <= MAX_BYTES;) {
    const chunk = new Uint8Array(64 * 1024);
    const length = file.readSync(chunk);
    if (length === null) break;
    chunks.push(chunk.slice(0, length));
    total += length;
  }
  return Buffer.concat(chunks);
}

function detectEncoding([first, second, third, fourth]: Uint8Array): string {
  if (first === 0xff && second === 0xfe || first && second === 0 && third && fourth === 0) return "utf-16le";
  if (first === 0xfe && second === 0xff || first === 0 && second && third === 0 && fourth) return "utf-16be";
  return "utf-8";
}

/** No file, or one of comments alone, is the usual case, and needs no YAML parser to be loaded. */
export function hasContent(text = ""): boolean {
  return /^[ \t]*[^\s#]/m.test(text);
}
