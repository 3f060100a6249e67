/** A file's text in the encoding that the caller names, or else by the one rule of base/decode.ts. */
import { Buffer } from "node:buffer";
import * as z from "zod";
import { decode, encodeLike, lineAt, type NotTextError } from "../../base/decode.ts";
import type { FileTarget } from "./target.ts";

export const encodingParameter = z.string().min(1).max(40).optional();

export interface DecodedFile {
  text: string;
  /** Absent for UTF-8, and for UTF-16 with a byte order mark. */
  encoding?: string;
}

/** `named` is ignored for a file that is plainly Unicode, since what was written back would then be of two encodings. */
export async function decodeFile(target: FileTarget, bytes: Uint8Array, named?: string): Promise<DecodedFile> {
  const plain = decode(bytes);
  const encoding = isUtf8(named) ? undefined : named;
  // ASCII is valid in most encodings, so it does not contradict the caller.
  if (typeof plain === "string" && (!encoding || plain.length < bytes.length)) return { text: plain };
  if (!encoding) throw target.fail(notText(plain as NotTextError));

  const iconv = await converter(target, encoding);
  const text = iconv.decode(bytes, encoding);
  const fault = text.search(/[\0\ufffd]/);
  if (fault >= 0) throw target.fail(`line ${lineAt(text, fault)} is not ${encoding} text. Try another encoding.`);
  return { text, encoding };
}

/** Without an encoding, the text is written like `original`, so a byte order mark and UTF-16 are kept. */
export async function encodeFile(
  target: FileTarget,
  original: Uint8Array,
  { text, encoding }: DecodedFile,
): Promise<Uint8Array> {
  if (!encoding) return encodeLike(original, text);
  if (isUtf8(encoding)) return Buffer.from(text);
  const iconv = await converter(target, encoding);
  const bytes = iconv.encode(text, encoding);
  const back = iconv.decode(bytes, encoding, { stripBOM: !text.startsWith("\ufeff") });
  if (back === text) return bytes;
  let at = 0;
  while (back[at] === text[at]) at++;
  const character = String.fromCodePoint(text.codePointAt(at) ?? 0xfffd);
  throw target.fail(
    `it is in ${encoding}, which has no "${character}" (line ${lineAt(text, at)}). Use another character, or ` +
      'convert the file: write_file with encoding "utf-8".',
  );
}

export function notText({ isBinary, message }: NotTextError): string {
  if (isBinary) return `${message}. Look at it with code or, if it is UTF-16, give encoding "utf-16le".`;
  return `${message.replace(/\. Save it.*/, "")}. Give its \`encoding\`, such as "windows-1252" or "shift_jis".`;
}

function isUtf8(encoding = ""): boolean {
  return /^utf[-_]?8(-sig)?$/i.test(encoding);
}

async function converter(target: FileTarget, encoding: string): Promise<typeof import("iconv-lite").default> {
  const { default: iconv } = await import("iconv-lite");
  // The library also knows ways to write bytes as text, which are not encodings of text.
  if (iconv.encodingExists(encoding) && !/^(hex|base.?64)$/i.test(encoding)) return iconv;
  throw target.fail(`there is no encoding "${encoding}". Use a name such as "windows-1252" or "shift_jis".`);
}
