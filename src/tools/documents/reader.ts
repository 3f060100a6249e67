/** The process that reads one document. A hostile file can exhaust or hang nothing but this. */
import { messageOf } from "../../base/errors.ts";
import { oneLine } from "../../base/text.ts";
import { DOCUMENT_LIMITS, DocumentError, type ReaderReply } from "./limits.ts";
import { parseDocument } from "./parse.ts";

const { memoryMb, seconds, textMb } = DOCUMENT_LIMITS;

/** It has a thread of its own, since a parser may never yield. It also works when the parent has been killed. */
const WATCHDOG = `
function stop(error) {
  try {
    Deno.stdout.writeSync(new TextEncoder().encode(JSON.stringify({ error })));
  } finally {
    Deno.kill(Deno.pid, "SIGKILL");
  }
}
setTimeout(() => stop("reading it takes longer than the limit of ${seconds} s"), ${seconds * 1000});
setInterval(() => {
  if (Deno.memoryUsage().rss > ${memoryMb * 1e6}) stop("it expands past the limit of ${memoryMb} MB of memory");
}, 20);
postMessage("watching");`;

export async function serveDocument(name: string): Promise<number> {
  const watchdog = new Worker(`data:text/javascript,${encodeURIComponent(WATCHDOG)}`, { type: "module" });
  await new Promise((resolve) => watchdog.onmessage = resolve);
  for (const name of ["net", "write", "run", "ffi"] as const) Deno.permissions.revokeSync({ name });
  // The libraries print warnings, which would spoil the reply.
  console.log = console.info = console.error;

  const reply = await replyTo(await new Response(Deno.stdin.readable).bytes(), name);
  watchdog.terminate();
  await new Blob([JSON.stringify(reply)]).stream().pipeTo(Deno.stdout.writable);
  return 0;
}

async function replyTo(bytes: Uint8Array, name: string): Promise<ReaderReply> {
  try {
    const text = await parseDocument(bytes, name);
    if (text === undefined) return {};
    if (text.length > textMb * 1e6) return { error: `its text expands past the limit of ${textMb} MB` };
    return { text: `${text.replaceAll("\0", "").replace(/\r\n?/g, "\n").trimEnd().toWellFormed()}\n` };
  } catch (error) {
    return {
      error: error instanceof DocumentError ? error.message : `it is damaged (${oneLine(messageOf(error), 200)})`,
    };
  }
}
