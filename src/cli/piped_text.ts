/** Text that is piped into `run`, beside a task in its arguments. */
import { checkSize, decodeText } from "../base/text_file.ts";
import { sleep } from "../base/wait.ts";
import { toned } from "./output.ts";
import type { Terminal } from "./terminal.ts";

const PATIENCE_MS = 3000;
const WHAT = "the piped text";

/**
 * Many programs start a command with a pipe that they never write to or close, so a silent one is given up. Once text has
 * come, or if the user `insists`, it is read to its end.
 */
export async function readPipedText({ err }: Terminal, { insists }: { insists: boolean }): Promise<string | undefined> {
  if (Deno.stdin.isTerminal() && !insists) return undefined;
  const chunks: Uint8Array<ArrayBuffer>[] = [];
  const reading = readToEnd(chunks, WHAT);
  const patience = new AbortController();
  const waited = sleep(PATIENCE_MS, patience.signal).then(() => true, () => false);
  const isSlow = await Promise.race([reading.then(() => false), waited]).finally(() => patience.abort());
  if (isSlow && !insists && chunks.length === 0) {
    const advice = "To wait for it, add --file -. To save this wait, add < /dev/null.";
    return void err.line(
      toned("warning", `Nothing came on standard input in 3 s, so the task goes on without it. ${advice}`),
    );
  }
  if (isSlow) err.line(toned("quiet", "Waiting for the end of standard input…"));
  const text = await reading;
  return text.trim() ? text : undefined;
}

export function readStandardInput(what: string): Promise<string> {
  return readToEnd([], what);
}

async function readToEnd(chunks: Uint8Array<ArrayBuffer>[], what: string): Promise<string> {
  for (let size = 0;;) {
    const buffer = new Uint8Array(64 * 1024);
    // A script may have closed its input, which is the same as an empty one.
    const length = await Deno.stdin.read(buffer).catch(() => null);
    if (length === null) return decodeText(await new Blob(chunks).bytes(), what);
    checkSize(size += length, what);
    chunks.push(buffer.slice(0, length));
  }
}
