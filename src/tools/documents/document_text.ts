/** The text of PDF, Word, Excel and mail files. They are parsed in a process of their own, which can be killed. */
import { Buffer } from "node:buffer";
import { dirname, join } from "node:path";
import { readStart } from "../../base/bytes.ts";
import { inspect } from "../../workspace/paths.ts";
import { DOCUMENT_LIMITS, DocumentError, READER_ARGUMENT, type ReaderReply } from "./limits.ts";
import { containerOf, HEAD_BYTES } from "./container.ts";

interface DocumentOptions {
  /** The file's name, if bytes are given. Mail is plain text, so only its name tells that it is a document. */
  name?: string;
  signal?: AbortSignal;
}

/** A long document is read page after page, and parsed only for the first. */
let last: { id: string; text?: string } | undefined;

/**
 * Returns nothing if the file is no document, which is quick. Throws `DocumentError` if it is one that cannot be read.
 * A path must already be confined, and name a regular file.
 */
export async function documentText(
  source: string | Uint8Array,
  { name = typeof source === "string" ? source : "", signal }: DocumentOptions = {},
): Promise<string | undefined> {
  const isPath = typeof source === "string";
  if (!containerOf(isPath ? await readStart(source, HEAD_BYTES) : source, name)) return undefined;
  const { fileMb } = DOCUMENT_LIMITS;
  if ((isPath ? (await Deno.stat(source)).size : source.length) > fileMb * 1e6) {
    throw new DocumentError(`it is larger than the limit of ${fileMb} MB for a document`);
  }
  const bytes = isPath ? await Deno.readFile(source, { signal }) : source;
  const id = name +
    Buffer.from(await crypto.subtle.digest("SHA-256", bytes as Uint8Array<ArrayBuffer>)).toString("hex");
  if (last?.id === id) return last.text;
  const { text, error } = await askReader(bytes, name, signal);
  if (error !== undefined) throw new DocumentError(error);
  last = { id, text };
  return text;
}

async function askReader(bytes: Uint8Array, name: string, signal?: AbortSignal): Promise<ReaderReply> {
  // Deno needs these to find its cache. The reader gets no other variable, and so no key.
  const inherited = Object.entries(Deno.env.toObject()).filter(([key]) => /^(HOME|DENO_DIR|XDG_CACHE_HOME)$/.test(key));
  const [program, ...args] = ownProgram();
  if (!inspect(program)) throw new DocumentError("agentcore was moved or removed while it ran. Start it again");
  const reader = new Deno.Command(program, {
    args: [...args, READER_ARGUMENT, name],
    clearEnv: true,
    env: {
      ...Object.fromEntries(inherited),
      PATH: dirname(Deno.execPath()),
      DENO_NO_UPDATE_CHECK: "1",
      DENO_NO_PACKAGE_JSON: "1",
      TZ: "UTC",
    },
    stdin: "piped",
    stdout: "piped",
    stderr: "null",
    signal,
  }).spawn();
  // If the reader ends before it has taken everything, its reply says why.
  const sending = ReadableStream.from([bytes]).pipeTo(reader.stdin).catch(() => {});
  const [{ stdout }] = await Promise.all([reader.output(), sending]);
  signal?.throwIfAborted();
  try {
    return JSON.parse(Buffer.from(stdout).toString());
  } catch {
    return { error: "it is damaged, or too large to be read" };
  }
}

/** Starts agentcore again: as one binary, from the bundle, or from source. */
function ownProgram(): [program: string, ...args: string[]] {
  if (Deno.build.standalone) return [Deno.execPath()];
  const here = import.meta.dirname!;
  // With other flags than the launcher's, the reader would replace what Deno has cached for the next start.
  if (!import.meta.url.endsWith(".ts")) return [join(here, "agentcore")];
  const root = join(here, "../../..");
  return [Deno.execPath(), "run", "-A", "--config", join(root, "deno.json"), join(root, "main.ts")];
}
