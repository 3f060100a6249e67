/**
 * Tells a file's type and length by its content. A name or a server's header can say anything.
 * file-type and music-metadata are slow to load, so they wait until a file is looked at.
 */
import type { IFormat, IOptions } from "music-metadata";

export type MediaKind = "image" | "audio" | "video";

export interface Format {
  kind: MediaKind;
  /** Such as "a PNG image". */
  name: string;
  mime: string;
  extension: string;
  /** ffmpeg's reader for it. Left to guess, ffmpeg could take the file for a playlist. */
  demuxer: string;
}

const NOUNS = { image: "image", audio: "recording", video: "video" };

function format(title: string, mime: string, extension: string, demuxer: string): Format {
  const kind = mime.split("/")[0] as MediaKind;
  return { kind, name: `${title} ${NOUNS[kind]}`, mime, extension, demuxer };
}

/** Enough for the list of tracks of a WebM file. */
export const HEAD_BYTES = 4096;

const M4A = format("an M4A", "audio/mp4", "m4a", "mov");
const MP4 = format("an MP4", "video/mp4", "mp4", "mov");
const WEBM = format("a WebM or Matroska", "video/webm", "webm", "matroska");
const WEBM_SOUND = format("a WebM", "audio/webm", "webm", "matroska");

/** The patterns match the extensions that file-type gives. */
const FORMATS: [RegExp, Format][] = [
  [/^a?png$/, format("a PNG", "image/png", "png", "png_pipe")],
  [/^jpg$/, format("a JPEG", "image/jpeg", "jpg", "jpeg_pipe")],
  [/^gif$/, format("a GIF", "image/gif", "gif", "gif")],
  [/^webp$/, format("a WebP", "image/webp", "webp", "webp_pipe")],
  [/^wav$/, format("a WAV", "audio/wav", "wav", "wav")],
  [/^avi$/, format("an AVI", "video/x-msvideo", "avi", "avi")],
  [/^(og.|opus|spx)$/, format("an Ogg", "audio/ogg", "ogg", "ogg")],
  [/^flac$/, format("a FLAC", "audio/flac", "flac", "flac")],
  [/^mp3$/, format("an MP3", "audio/mpeg", "mp3", "mp3")],
  [/^m4[ab]$/, M4A],
  [/^(mp4|m4v|mov|3g[p2])$/, MP4],
  [/^(webm|mkv)$/, WEBM],
];

export async function formatOf(bytes: Uint8Array): Promise<Format | undefined> {
  const { fileTypeFromBuffer } = await import("file-type");
  const type = await fileTypeFromBuffer(bytes).catch(() => undefined);
  const found = type && FORMATS.find(([extensions]) => extensions.test(type.ext))?.[1];
  if (found !== MP4 && found !== WEBM) return found;
  // These containers may hold sound alone, which can be transcribed without ffmpeg.
  const { hasAudio, hasVideo } = await audioFactsOf(bytes);
  if (!hasAudio || hasVideo) return found;
  return found === MP4 ? M4A : WEBM_SOUND;
}

/** Empty for a file that is damaged or cut short. */
async function audioFactsOf(bytes: Uint8Array, options?: IOptions): Promise<Partial<IFormat>> {
  const { parseBuffer } = await import("music-metadata");
  return await parseBuffer(bytes, undefined, { skipCovers: true, ...options }).then(({ format }) => format, () => ({}));
}

/** 6 kbit/s, the lowest rate of Opus. */
const SPARSEST_BYTES_PER_SECOND = 750;
/** Two channels of 32 bits at 192 kHz. A length that needs more than this is not believed. */
const DENSEST_BYTES_PER_SECOND = 1_536_000;

/** For reserving the price of a transcription: what the file says, else the most that its size is likely to hold. */
export async function secondsOf(bytes: Uint8Array, { mime }: Format): Promise<number> {
  const { duration = 0, bitrate } = await audioFactsOf(bytes, { duration: true });
  // MP3 files can be joined end to end, and then the header gives the length of the first one only.
  const seconds = mime === "audio/mpeg" && bitrate ? Math.max(duration, bytes.length * 8 / bitrate) : duration;
  const isPlausible = Number.isFinite(seconds) && seconds >= bytes.length / DENSEST_BYTES_PER_SECOND;
  return isPlausible ? seconds : bytes.length / SPARSEST_BYTES_PER_SECOND;
}
