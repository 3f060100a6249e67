import type { Redactor } from "../../config/redact.ts";
import { withoutLastNewline } from "../../protocol/text.ts";
import { formatOf } from "../../tools/media/formats.ts";
import type { Workspace } from "../../workspace/workspace.ts";

/** Read past the cut, so that a secret which straddles it is still recognised. */
const MARGIN_BYTES = 8192;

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
    const buffer = new Uint8Array(maxChars + MARGIN_BYTES);
    const bytes = buffer.subarray(0, await file.read(buffer) ?? 0);
    if (bytes.includes(0)) return `(${formatOf(bytes)?.name ?? "not text"}, ${size} bytes)`;
    const text = redactor.text(new TextDecoder().decode(bytes));
    const start = text.slice(0, maxChars).toWellFormed().split("\n", maxLines).join("\n");
    if (withoutLastNewline(text).length <= start.length && bytes.length === size) {
      return withoutLastNewline(text) || "(empty)";
    }
    return `${start}${start.length === maxChars ? "…" : ""}\n(and more: ${size} bytes in all)`;
  } catch {
    return undefined;
  }
}
