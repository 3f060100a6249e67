import { decode } from "../base/decode.ts";
import { withoutLastNewline } from "../base/text.ts";
import { formatOf } from "../base/media_formats.ts";
import type { Redactor } from "../secrets/redact.ts";
import { documentText } from "../tools/documents/document_text.ts";
import { DocumentError } from "../tools/documents/limits.ts";
import type { Workspace } from "../workspace/workspace.ts";

/** Read past the cut, so that a secret which straddles it is still recognised. */
const MARGIN_BYTES = 8192;
/** A document that takes longer is left to read_file, so that it does not hold up the start. */
const DOCUMENT_MS = 10_000;

/** The redacted start of a file, for a model. Nothing if it is no regular file that the workspace lets one read. */
export async function peekFile(
  workspace: Workspace,
  redactor: Redactor,
  path: string,
  maxChars: number,
  maxLines?: number,
): Promise<string | undefined> {
  try {
    const real = await workspace.resolve(path, "read");
    const { isFile, size } = await Deno.stat(real);
    if (!isFile) return undefined;
    using file = await Deno.open(real);
    const buffer = new Uint8Array(2 * (maxChars + MARGIN_BYTES)); // UTF-16 has two bytes a character.
    const bytes = buffer.subarray(0, await file.read(buffer) ?? 0);
    const document = await documentText(real, { signal: AbortSignal.timeout(DOCUMENT_MS) }).catch((error) =>
      `(a document${error instanceof DocumentError ? `, but ${error.message}` : ". read_file gives its text"})`
    );
    const decoded = document?.slice(0, buffer.length) ?? decode(bytes, { partial: bytes.length < size });
    if (typeof decoded !== "string") return `(${(await formatOf(bytes))?.name ?? decoded.message}, ${size} bytes)`;
    const text = redactor.text(decoded);
    const start = text.slice(0, maxChars).toWellFormed().split("\n", maxLines).join("\n");
    if (withoutLastNewline(text).length <= start.length && (document !== undefined || bytes.length === size)) {
      return withoutLastNewline(text) || "(empty)";
    }
    return `${start}${start.length === maxChars ? "…" : ""}\n(and more: ${size} bytes in all)`;
  } catch {
    return undefined;
  }
}
