import * as z from "zod";
import { defineTool } from "../tool.ts";
import { pathParameter, requireFile, withTarget } from "./target.ts";
import { encodingOf } from "./text.ts";

const CHUNK_BYTES = 256 * 1024;

export const readFile = defineTool({
  name: "read_file",
  description: "Read a file, or only the lines from start_line to end_line.",
  parameters: z.strictObject({
    path: pathParameter,
    start_line: z.int().min(1).optional(),
    end_line: z.int().min(1).optional(),
  }),
  effect: "read",
  run: ({ path, start_line, end_line }, { workspace, signal, stdout }) =>
    withTarget(workspace, "read", path, async (target) => {
      const checked = requireFile(target);
      const [first, last] = [start_line ?? 1, end_line ?? Infinity];
      if (last < first) throw target.fail(`end_line ${last} comes before start_line ${first}.`);
      using file = await Deno.open(target.real);
      if (file.statSync().ino !== checked.ino) throw target.fail("it was replaced meanwhile. Try again.");
      if (start_line === undefined && end_line === undefined) {
        for await (const chunk of chunksOf(file, signal)) stdout(chunk);
        return;
      }
      const lines = await copyLines(chunksOf(file, signal), first, last, stdout);
      if (first > Math.max(lines, 1)) throw target.fail(`start_line is ${first}, but it ends at line ${lines}.`);
    }),
});

async function* chunksOf(file: Deno.FsFile, signal: AbortSignal): AsyncGenerator<Uint8Array> {
  while (true) {
    signal.throwIfAborted();
    const chunk = new Uint8Array(CHUNK_BYTES);
    const length = await file.read(chunk);
    if (length === null) return;
    yield chunk.subarray(0, length);
  }
}

/** Writes a range of lines as UTF-8, never holding a whole line, and returns how many lines it met. */
async function copyLines(
  chunks: AsyncIterable<Uint8Array>,
  first: number,
  last: number,
  write: (bytes: Uint8Array) => void,
): Promise<number> {
  let decoder: TextDecoder | undefined;
  let lines = 0;
  let atLineStart = true;
  for await (const chunk of chunks) {
    decoder ??= new TextDecoder(encodingOf(chunk));
    let wanted = "";
    for (const piece of decoder.decode(chunk, { stream: true }).match(/[^\n]*\n|[^\n]+/g) ?? []) {
      if (atLineStart) lines++;
      atLineStart = piece.endsWith("\n");
      if (lines >= first && lines <= last) wanted += piece;
    }
    if (wanted) write(new TextEncoder().encode(wanted));
    if (lines > last) break;
  }
  return lines;
}
