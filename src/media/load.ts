/** Reads a file of the workspace or a granted URL, and checks its type and size. */
import { Buffer } from "node:buffer";
import { ToolError } from "../base/errors.ts";
import { readStart } from "../base/bytes.ts";
import { requireFile, withTarget } from "../tools/files/target.ts";
import type { ToolContext } from "../tools/tool.ts";
import { type Format, formatOf, type MediaKind } from "../base/media_formats.ts";

export interface MediaFile {
  bytes: Uint8Array;
  format: Format;
}

export const MB = 1_000_000;
export const MAX_MB: Record<MediaKind, number> = { image: 20, audio: 25, video: 100 };

const READABLE = {
  image: "a PNG, JPEG, GIF or WebP image",
  audio: "a WAV, MP3, Ogg, FLAC, M4A or WebM recording",
};

/** A video passes for either kind. */
export async function load(path: string, wanted: "image" | "audio", context: ToolContext): Promise<MediaFile> {
  const isUrl = /^[a-z][a-z\d+.-]*:\/\//i.test(path);
  const fail = (reason: string): ToolError =>
    new ToolError(
      `Cannot read ${JSON.stringify(isUrl ? path.replace(/\/\/[^/]*@/, "//").split("?")[0] : path)}: ${reason}.`,
    );

  async function check(bytes: Uint8Array, size: number): Promise<Format> {
    const format = await formatOf(bytes);
    if (!format) throw fail(`by its content it is not ${READABLE[wanted]}, or an MP4, WebM, Matroska or AVI video`);
    if (format.kind !== wanted && format.kind !== "video") {
      throw fail(`it is ${format.name}. Use ${wanted === "image" ? "transcribe" : "describe_image"}`);
    }
    const limit = MAX_MB[format.kind];
    if (size > limit * MB) throw fail(`it passes the limit of ${limit} MB for ${format.name}`);
    return format;
  }

  const bytes = await (isUrl ? download : read)(path, context, check);
  return { bytes, format: await check(bytes, bytes.length) };
}

/** It is given the start of a file and its size, so that the rest of a wrong one is never read. */
type FormatCheck = (start: Uint8Array, size: number) => Promise<Format>;

const START_BYTES = 65_536;

function read(path: string, { workspace, signal }: ToolContext, check: FormatCheck): Promise<Uint8Array> {
  return withTarget(workspace, "read", path, async (target) => {
    const { size } = requireFile(target);
    await check(await readStart(target.real, START_BYTES), size);
    return await Deno.readFile(target.real, { signal });
  });
}

async function download(address: string, context: ToolContext, check: FormatCheck): Promise<Uint8Array> {
  // The client needs node:http and node:zlib, which are slow to load.
  const { parseWebUrl, readSome, shown, withReply } = await import("../tools/web/client.ts");
  const url = parseWebUrl(address);
  if (!url) throw new ToolError("A URL must be a whole address that starts with https:// or http://");
  return withReply({ url, method: "GET", headers: {} }, context, async (reply) => {
    if (reply.status >= 400) throw new ToolError(`${shown(reply.url)} answered ${reply.statusLine}`);
    const start = await readSome(reply, START_BYTES);
    const { kind } = await check(start.bytes, Number(reply.headers["content-length"]) || 0);
    if (start.isAll) return start.bytes;
    return Buffer.concat([start.bytes, (await readSome(reply, MAX_MB[kind] * MB + 1 - start.bytes.length)).bytes]);
  });
}
