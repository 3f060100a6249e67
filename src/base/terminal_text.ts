/** Text from tools and models must not move the cursor, retitle the window, set the clipboard or reorder a line. */

const CONTROL_SEQUENCE = String.raw`(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]`;
const CONTROL_STRING = String.raw`(?:\x1b[\]PX^_]|[\x90\x98\x9d-\x9f])\P{Cc}*(?:\x07|\x9c|\x1b\\)`;
const SHORT_ESCAPE = String.raw`\x1b[ -/]*[0-~]`;
const CONTROL = String.raw`[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]`;

const UNPRINTABLE = new RegExp([CONTROL_SEQUENCE, CONTROL_STRING, SHORT_ESCAPE, CONTROL].join("|"), "gu");
const INVISIBLE = new RegExp(String.raw`${CONTROL}|[\p{Cf}\p{Zl}\p{Zp}]`, "gu");

/** Removes escape sequences, bidirectional overrides, and every control character but newline and tab. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, "");
}

/** Spells out what `printable` removes, and characters of no width, for when a person must see exactly what is there. */
export function visible(text: string): string {
  return text.replace(INVISIBLE, (character) => {
    if (character === "\r") return "\\r";
    const code = character.codePointAt(0)!;
    return code < 0x100 ? `\\x${code.toString(16).padStart(2, "0")}` : `\\u{${code.toString(16)}}`;
  });
}

/** JSON escapes the C0 controls itself, but not the rest of what `printable` would remove. */
export function printableJson(value: unknown, indent?: number): string {
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(value, null, indent).replace(/[\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g, escape);
}

const writeFailures = new WeakMap<object, unknown>();

/** Why output to the stream was lost, unless its reader had only stopped reading, as `head` does. */
export function writeFailureOf(stream: object): unknown {
  return writeFailures.get(stream);
}

export function noteWriteFailure(stream: object, error: unknown): void {
  const hasLeft = ["EPIPE", "ECONNRESET"].includes((error as { code: string }).code);
  if (!hasLeft) writeFailures.set(stream, error);
}

/** Returns false if the text could not be written. That is no reason to abandon a run, so nothing is thrown. */
export function writeAll(stream: Pick<typeof Deno.stdout, "writeSync">, text: string): boolean {
  let bytes = new TextEncoder().encode(text);
  while (bytes.length > 0) {
    try {
      bytes = bytes.subarray(stream.writeSync(bytes));
    } catch (error) {
      if (error instanceof Deno.errors.WouldBlock) continue;
      noteWriteFailure(stream, error);
      return false;
    }
  }
  return true;
}
