import { decode, encodingOf } from "../base/decode.ts";
import { explainFileError } from "../base/text_file.ts";

const MAX_BYTES = 1_000_000;

/**
 * The start of a file of instructions. A fault in one must not stop every run in its folder, so it goes to `warn`.
 * A stray byte of another encoding is worth a warning too, but not the loss of all the rules.
 */
export function readMarkdown(path: string, warn: (text: string) => void): string | undefined {
  try {
    // Opening a pipe could block for ever.
    const { isFile, size } = Deno.statSync(path);
    if (!isFile) return void warn(`${path} was left out: it is not a file.`);
    using file = Deno.openSync(path);
    const buffer = new Uint8Array(Math.min(size, MAX_BYTES));
    const bytes = buffer.subarray(0, file.readSync(buffer) ?? 0);
    const text = decode(bytes, { partial: bytes.length < size });
    if (typeof text !== "string") {
      warn(`${path} ${text.isBinary ? "was left out" : "has characters that cannot be read"}: ${text.message}.`);
      if (text.isBinary) return undefined;
    }
    return new TextDecoder(encodingOf(bytes)).decode(bytes).replace(/\r\n?/g, "\n").trim();
  } catch (error) {
    warn(`${path} was left out: ${explainFileError(error)}.`);
  }
}
