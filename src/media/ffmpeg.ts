/** What ffmpeg is asked to do. It reads an untrusted file, so it only ever runs in a sandbox. */
import { Buffer } from "node:buffer";
import { join } from "node:path";
import { DeniedError, InputError, ToolError } from "../base/errors.ts";
import { formatOf } from "../base/media_formats.ts";
import { oneLine } from "../base/text.ts";
import type { Run } from "../run/run.ts";
import { openSideSandbox } from "../run/sandbox.ts";
import { describeFailure } from "../tools/command.ts";
import type { ToolContext } from "../tools/tool.ts";
import { MAX_MB, MB, type MediaFile } from "./load.ts";

export interface VideoFrame extends MediaFile {
  seconds: number;
}

/** The only file in the sandbox's workspace. */
const INPUT = "input";
const MAX_FRAMES = 6;
const FRAME_PIXELS = 1024;
const MAX_OUTPUT_BYTES = MAX_MB.audio * MB;
const NOT_FOUND = 127;
const NEEDS = "Video needs ffmpeg, and";

/** Runs ffmpeg with options before and after its input, and gives what it printed. */
type Ffmpeg = (before: string, after: string) => Promise<Buffer>;

/** One frame from the middle of each of up to six equal parts. */
export function framesOf(video: MediaFile, context: ToolContext<Run>): Promise<VideoFrame[]> {
  return withFfmpeg(video, "picture", context, async (ffmpeg) => {
    // Going through the packets finds the length even where no header has it.
    const progress = await ffmpeg("", "-map 0:v:0 -c copy -progress pipe:1 -f null /dev/null");
    const length = Number([...progress.toString().matchAll(/out_time_us=(\d+)/g)].at(-1)?.[1] ?? 0) / 1e6;
    const parts = Math.max(1, Math.min(MAX_FRAMES, Math.ceil(length)));
    const frames: VideoFrame[] = [];
    for (let part = 0; part < parts; part++) {
      const seconds = length * (part + 0.5) / parts;
      const frame = await asFile(await ffmpeg(`-ss ${seconds.toFixed(3)}`, oneJpeg(FRAME_PIXELS)), "image");
      if (frame) frames.push({ ...frame, seconds });
    }
    if (frames.length === 0) throw new ToolError("ffmpeg found no picture in the video.");
    return frames;
  });
}

export function soundOf(video: MediaFile, context: ToolContext<Run>): Promise<MediaFile> {
  return withFfmpeg(video, "sound", context, async (ffmpeg) => {
    // A phone writes its position into a video, and ffmpeg would copy that.
    const options = `-map 0:a:0 -map_metadata -1 -ac 1 -ar 16000 -b:a 32k -fs ${MAX_OUTPUT_BYTES + 1} -f mp3 pipe:1`;
    const sound = await asFile(await ffmpeg("", options), "audio");
    if (!sound) throw new ToolError("ffmpeg found no sound in the video.");
    return sound;
  });
}

function oneJpeg(pixels: number): string {
  const scale = `scale='min(${pixels},iw)':'min(${pixels},ih)':force_original_aspect_ratio=decrease`;
  return `-map 0:v:0 -frames:v 1 -vf "${scale}" -c:v mjpeg -q:v 4 -f image2pipe pipe:1`;
}

async function asFile(bytes: Uint8Array, kind: "image" | "audio"): Promise<MediaFile | undefined> {
  const format = await formatOf(bytes);
  return format?.kind === kind ? { bytes, format } : undefined;
}

async function withFfmpeg<T>(
  { bytes, format }: MediaFile,
  sought: string,
  context: ToolContext<Run>,
  work: (ffmpeg: Ffmpeg) => Promise<T>,
): Promise<T> {
  const { signal, timeoutMs } = context;
  const deadline = Date.now() + timeoutMs;

  await using sandbox = await openSideSandbox(context.run, { write: false }).catch((error) => {
    throw error instanceof InputError ? new DeniedError(error.message) : error;
  });
  await Deno.writeFile(join(sandbox.workspace, INPUT), bytes);

  async function ffmpeg(before: string, after: string): Promise<Buffer> {
    if (!sandbox.languages.includes("shell")) {
      throw new DeniedError(`${NEEDS} the ${sandbox.backend} sandbox cannot run it. Install bubblewrap.`);
    }
    const code =
      `ffmpeg -nostdin -v error -y -protocol_whitelist file -f ${format.demuxer} ${before} -i ${INPUT} ${after}`;
    const chunks: Uint8Array[] = [];
    let [size, said] = [0, ""];
    const exit = await sandbox.exec({ language: "shell", code }, {
      signal,
      timeoutMs: Math.max(1, deadline - Date.now()),
      onStdout: (chunk) => void ((size += chunk.length) <= MAX_OUTPUT_BYTES && chunks.push(chunk.slice())),
      onStderr: (chunk) => void (said = (said + Buffer.from(chunk)).slice(0, 1000)),
    });
    if (exit.code === NOT_FOUND) {
      throw new DeniedError(
        `${NEEDS} the ${sandbox.backend} sandbox has none. Install it, or add it to Docker's image.`,
      );
    }
    if (/matches no streams/.test(said)) throw new ToolError(`The video has no ${sought}.`);
    const failure = describeFailure(exit, timeoutMs, context);
    if (failure) throw new ToolError(`ffmpeg could not read ${format.name}. ${failure}: ${oneLine(said, 300)}`);
    if (size > MAX_OUTPUT_BYTES) throw new ToolError(`The ${sought} passes the limit of ${MAX_MB.audio} MB.`);
    return Buffer.concat(chunks);
  }

  return await work(ffmpeg);
}
