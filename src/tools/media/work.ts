/** What the three tools do. It is loaded on their first call. */
import { extname } from "node:path";
import type { Drawing } from "../../models/providers/openai_media.ts";
import { requireFile, withTarget } from "../files/target.ts";
import { replaceContent } from "../files/write.ts";
import type { ToolContext } from "../tool.ts";
import { secondsOf } from "./duration.ts";
import { framesOf, shrunk, soundOf } from "./ffmpeg.ts";
import { asBuffer, formatOf } from "./formats.ts";
import { load, MB, type MediaFile } from "./load.ts";

/** In base64 this is 5 MB, which every provider takes. */
const SHRINK_ABOVE_BYTES = 3.75 * MB;
const FORMATS: Record<string, Drawing["format"]> = { ".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".webp": "webp" };

export async function describe(path: string, question: string | undefined, context: ToolContext): Promise<string> {
  const ask = await (await context.host.media()).eye();
  const look = (files: MediaFile[], text: string): Promise<string> =>
    ask(text, files.map(({ bytes, format }) => ({ mime: format.mime, base64: asBuffer(bytes).toString("base64") })));
  const file = await load(path, "image", context);
  const wish = question?.trim() || "Describe what is shown, and copy out any text.";
  if (file.format.kind === "image") {
    return look([file.bytes.length > SHRINK_ABOVE_BYTES ? await shrunk(file, context) : file], wish);
  }
  const frames = await framesOf(file, context);
  const times = `frames of a video, at ${frames.map(({ seconds }) => seconds.toFixed(1)).join(", ")} s`;
  return `From ${times}, without its sound:\n${await look(frames, `These are ${times}.\n${wish}`)}`;
}

export async function transcribe(path: string, language: string | undefined, context: ToolContext): Promise<string> {
  const listen = await (await context.host.media()).ear();
  const file = await load(path, "audio", context);
  const { bytes, format } = file.format.kind === "video" ? await soundOf(file, context) : file;
  const { mime, extension } = format;
  const text = await listen({ bytes, mime, extension, language, seconds: secondsOf(bytes, format) });
  return text.trim() || "(No speech was heard.)";
}

export async function generate(
  { prompt, path, size }: { prompt: string; path: string; size?: string },
  { host, workspace, signal }: ToolContext,
): Promise<string> {
  const draw = await (await host.media()).hand();
  const wanted = FORMATS[extname(path).toLowerCase()];
  // Whatever can be known to fail does so before the image is paid for.
  await withTarget(workspace, "write", path, (target) => {
    if (!wanted || path.endsWith("/")) throw target.fail("the name must end with .png, .jpg or .webp.");
    if (target.info && !(requireFile(target).mode! & 0o222)) throw target.fail("the file is read-only.");
    return Promise.resolve();
  });
  const bytes = await draw({ prompt, size, format: wanted });
  const format = formatOf(bytes);
  return withTarget(workspace, "write", path, async (target) => {
    if (format?.kind !== "image") throw target.fail("what the model sent is not an image.");
    await replaceContent(target, bytes, signal);
    const mismatch = format.mime === `image/${wanted}` ? "" : ". The model chose that format, whatever the name says";
    return `Wrote ${format.name} of ${bytes.length} bytes to ${path}${mismatch}`;
  });
}
