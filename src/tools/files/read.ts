import * as z from "zod";
import { chunkDecoder } from "../../base/decode.ts";
import { formatOf } from "../../base/media_formats.ts";
import { documentText } from "../documents/document_text.ts";
import { DocumentError } from "../documents/limits.ts";
import { defineTool, type ToolContext } from "../tool.ts";
import { decodeFile, encodingParameter, notText } from "./encoding.ts";
import { digestOf, newDigest } from "./overwrite.ts";
import { TextPage } from "./page.ts";
import { type FileTarget, pathParameter, readWhole, requireFile, withTarget } from "./target.ts";

const CHUNK_BYTES = 256 * 1024;

export const readFile = defineTool({
  name: "read_file",
  description: "Read a file, or only the lines from start_line to end_line. Also reads PDF, Word, Excel and mail.",
  parameters: z.strictObject({
    path: pathParameter,
    start_line: z.int().min(1).optional(),
    end_line: z.int().min(1).optional(),
    encoding: encodingParameter.describe("Only if not UTF-8"),
  }),
  effect: "read",
  run: ({ path, start_line, end_line, encoding }, context) =>
    withTarget(context.workspace, "read", path, async (target) => {
      requireFile(target);
      const [first, last] = [start_line ?? 1, end_line ?? Infinity];
      if (last < first) throw target.fail(`end_line ${last} comes before start_line ${first}.`);
      const isForModel = context.outputChars < Infinity;
      const page = new TextPage(first, last, context.outputChars);

      const document = await textOfDocument(target, encoding, context);
      let source: { digest: string; encoding?: string } | undefined;
      if (document !== undefined) page.add(document);
      else if (encoding) source = await readEncoded(target, encoding, page, context);
      else if (isForModel || start_line || end_line) source = await readText(target, page, context);
      else return await passOn(target, context);

      const text = page.finish(isForModel);
      if (first > Math.max(page.total, 1)) {
        throw target.fail(`start_line is ${first}, but it ends at line ${page.total}.`);
      }
      // The text of a document is not its content, so it gives no right to replace the file.
      const lines = { first, last: page.last, total: page.total };
      if (source) context.record({ saw: { path: target.real, lines, ...source } });
      return text;
    }),
});

/** Mail is text itself, so with an encoding it is read as it is stored. */
async function textOfDocument(
  { real, fail }: FileTarget,
  encoding: string | undefined,
  { signal, markUntrusted }: ToolContext,
): Promise<string | undefined> {
  if (/\.(eml|mbox|msg)$/i.test(real)) markUntrusted();
  return await documentText(real, { signal, name: encoding ? "" : real }).catch((error) => {
    throw error instanceof DocumentError ? fail(`${error.message}.`) : error;
  });
}

async function readEncoded(
  target: FileTarget,
  named: string,
  page: TextPage,
  { signal }: ToolContext,
): Promise<{ digest: string; encoding?: string }> {
  const bytes = await readWhole(target, signal);
  const { text, encoding } = await decodeFile(target, bytes, named);
  page.add(text);
  return { digest: digestOf(bytes), encoding };
}

async function readText(target: FileTarget, page: TextPage, { signal }: ToolContext): Promise<{ digest: string }> {
  const digest = newDigest();
  let decode: ReturnType<typeof chunkDecoder> | undefined;
  for await (const chunk of chunksOf(target, signal)) {
    const text = (decode ??= chunkDecoder(chunk, { partial: true }))(chunk);
    if (typeof text !== "string") {
      const media = page.total === 0 && await formatOf(chunk);
      if (!media) throw target.fail(notText(text));
      throw target.fail(`it is ${media.name}. Use ${media.kind === "audio" ? "transcribe" : "describe_image"}.`);
    }
    digest.update(chunk);
    page.add(text);
  }
  return { digest: digest.digest("hex") };
}

/** The bytes go out unchanged, so that a plan can pass any file on. */
async function passOn(target: FileTarget, { signal, stdout, record }: ToolContext): Promise<void> {
  const digest = newDigest();
  for await (const chunk of chunksOf(target, signal)) {
    digest.update(chunk);
    stdout(chunk);
  }
  record({ saw: { path: target.real, digest: digest.digest("hex") } });
}

/** The last chunk is empty, which tells a decoder that no more of a character will come. */
async function* chunksOf({ real, info, fail }: FileTarget, signal: AbortSignal): AsyncGenerator<Uint8Array> {
  using file = await Deno.open(real);
  if (file.statSync().ino !== info?.ino) throw fail("it was replaced meanwhile. Try again.");
  while (true) {
    signal.throwIfAborted();
    const chunk = new Uint8Array(CHUNK_BYTES);
    const length = await file.read(chunk);
    yield chunk.subarray(0, length ?? 0);
    if (length === null) return;
  }
}
