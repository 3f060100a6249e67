import { dirname } from "node:path";
import { messageOf } from "../base/errors.ts";
import type { Run } from "../run/run.ts";
import { inspect } from "../workspace/paths.ts";

const DOCUMENTS = 40;
export const DOCUMENT = /\.(pdf|docx?|xlsx?|ods|odt|eml|msg|mbox)$/i;

/** Python alone cannot read documents, so their text is stored where the helpers look for it. Returns that folder. */
export async function convertDocuments(run: Run, paths: string[]): Promise<string | undefined> {
  let stored: string | undefined;
  for (const path of paths.filter((path) => DOCUMENT.test(path)).slice(0, DOCUMENTS)) {
    const real = await (await run.workspace()).resolve(path, "read").catch(() => undefined);
    if (!real || !inspect(real)?.isFile) continue;
    const bytes = await Deno.readFile(real);
    const name = `document-${new Uint8Array(await crypto.subtle.digest("SHA-256", bytes)).toHex()}`;
    const { documentText } = await import("../tools/documents/document_text.ts");
    try {
      const text = await documentText(bytes, { name: path, signal: run.signal });
      if (text !== undefined) stored = run.storeText(name, text);
    } catch (error) {
      run.signal.throwIfAborted();
      stored = run.storeText(`${name}.error`, messageOf(error));
    }
  }
  return stored && dirname(stored);
}
