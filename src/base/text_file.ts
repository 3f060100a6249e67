/** Reads what a person wrote, however their editor saved it. */

import { Buffer } from "node:buffer";
import { decode } from "./decode.ts";
import { InputError, messageOf } from "./errors.ts";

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

export function decodeText(bytes: Uint8Array, what: string): string {
  checkSize(bytes.length, what);
  const text = decode(bytes);
  if (typeof text !== "string") throw new InputError(`Cannot read ${what}:${text.line}: ${text.message}.`);
  return text.replace(/\r\n?/g, "\n");
}

export function checkSize(bytes: number, what: string): void {
  if (bytes > MAX_BYTES) throw new InputError(`Cannot read ${what}: it is larger than the limit of ${MAX_MB} MB.`);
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

/** No file, or one of comments alone, is the usual case, and needs no YAML parser to be loaded. */
export function hasContent(text = ""): boolean {
  return /^[ \t]*[^\s#]/m.test(text);
}
