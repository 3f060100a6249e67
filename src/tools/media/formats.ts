// deno-lint-ignore-file no-control-regex
/** Tells a file's type by its content. A name or a server's header can say anything. */
import { Buffer } from "node:buffer";

export type Kind = "image" | "audio" | "video";

export interface Format {
  kind: Kind;
  /** Such as "a PNG image". */
  name: string;
  mime: string;
  extension: string;
  /** ffmpeg's reader for it. Left to guess, ffmpeg could take the file for a playlist. */
  demuxer: string;
}

const NOUNS = { image: "image", audio: "recording", video: "video" };

function format(title: string, mime: string, extension: string, demuxer: string): Format {
  const kind = mime.split("/")[0] as Kind;
  return { kind, name: `${title} ${NOUNS[kind]}`, mime, extension, demuxer };
}

/** Enough for the list of tracks of a WebM file. */
export const HEAD_BYTES = 4096;

const M4A = format("an M4A", "audio/mp4", "m4a", "mov");
const MP4 = format("an MP4", "video/mp4", "mp4", "mov");

const SIGNATURES: [RegExp, Format][] = [
  [/^\x89PNG\r\n\x1a\n/, format("a PNG", "image/png", "png", "png_pipe")],
  [/^\xff\xd8\xff/, format("a JPEG", "image/jpeg", "jpg", "jpeg_pipe")],
  [/^GIF8[79]a/, format("a GIF", "image/gif", "gif", "gif")],
  [/^RIFF.{4}WEBP/s, format("a WebP", "image/webp", "webp", "webp_pipe")],
  [/^RIFF.{4}WAVE/s, format("a WAV", "audio/wav", "wav", "wav")],
  [/^RIFF.{4}AVI /s, format("an AVI", "video/x-msvideo", "avi", "avi")],
  [/^OggS\0/, format("an Ogg", "audio/ogg", "ogg", "ogg")],
  [/^fLaC[\0\x80]/, format("a FLAC", "audio/flac", "flac", "flac")],
  [/^(ID3[\x02-\x04]|\xff[\xe2\xe3\xf2\xf3\xfa\xfb])/, format("an MP3", "audio/mpeg", "mp3", "mp3")],
  [/^\0.{3}ftypM4[AB] /s, M4A],
  // HEIC and AVIF pictures have the same container.
  [/^\0.{3}ftyp(?!hei|hev|mif1|msf1|avi)/s, MP4],
  [/^\x1a\x45\xdf\xa3(?!.*V_[A-Z]{2}).*A_(OPUS|VORBIS)/s, format("a WebM", "audio/webm", "webm", "matroska")],
  [/^\x1a\x45\xdf\xa3/, format("a WebM or Matroska", "video/webm", "webm", "matroska")],
];

export function formatOf(bytes: Uint8Array): Format | undefined {
  const buffer = asBuffer(bytes);
  const head = buffer.toString("latin1", 0, HEAD_BYTES);
  const found = SIGNATURES.find(([signature]) => signature.test(head))?.[1];
  return found === MP4 && holdsOnlySound(buffer) ? M4A : found;
}

/** False too if the list of tracks, the box "moov", is not wholly among these bytes. */
function holdsOnlySound(file: Buffer): boolean {
  for (let at = 0, size = 8; at + 8 <= file.length && size >= 8; at += size) {
    size = file.readUInt32BE(at);
    if (file.toString("latin1", at + 4, at + 8) !== "moov") continue;
    const hasTrack = (type: string): boolean => file.subarray(at, at + size).includes(`hdlr${"\0".repeat(8)}${type}`);
    return at + size <= file.length && hasTrack("soun") && !hasTrack("vide");
  }
  return false;
}

export function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}
