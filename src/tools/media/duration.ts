/** How long a recording is, for reserving the price of its transcription. */
import type { Buffer } from "node:buffer";
import { asBuffer, type Format } from "./formats.ts";

/** 6 kbit/s, the lowest rate of Opus. */
const SPARSEST_BYTES_PER_SECOND = 750;
/** Two channels of 32 bits at 192 kHz. A length that needs more than this is not believed. */
const DENSEST_BYTES_PER_SECOND = 1_536_000;

const MPEG1_KBITS = [0, 32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320];
const MPEG2_KBITS = [0, 8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160];

const READERS: Record<string, (file: Buffer) => number> = { wav, ogg, flac, m4a, mp3 };

/** What the file says, else the most that a file of its size is likely to hold. */
export function secondsOf(bytes: Uint8Array, { extension }: Format): number {
  try {
    const seconds = READERS[extension]?.(asBuffer(bytes)) ?? 0;
    if (Number.isFinite(seconds) && seconds >= bytes.length / DENSEST_BYTES_PER_SECOND) return seconds;
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
  }
  return bytes.length / SPARSEST_BYTES_PER_SECOND;
}

function find(file: Buffer, mark: string): number {
  const at = file.indexOf(mark, 0, "latin1");
  if (at < 0) throw new RangeError(`no ${mark}`);
  return at;
}

function wav(file: Buffer): number {
  return (file.length - find(file, "data") - 8) / file.readUInt32LE(find(file, "fmt ") + 16);
}

function ogg(file: Buffer): number {
  const isOpus = file.subarray(0, 100).includes("OpusHead");
  const rate = isOpus ? 48_000 : file.readUInt32LE(find(file, "\x01vorbis") + 12);
  return Number(file.readBigInt64LE(file.lastIndexOf("OggS\0") + 6)) / rate;
}

function flac(file: Buffer): number {
  return file.readUInt32BE(22) / (file.readUIntBE(18, 3) >> 4);
}

function m4a(file: Buffer): number {
  const at = find(file, "mvhd");
  return file[at + 4] === 1
    ? Number(file.readBigUInt64BE(at + 28)) / file.readUInt32BE(at + 24)
    : file.readUInt32BE(at + 20) / file.readUInt32BE(at + 16);
}

/** An MP3 file has no length of its own, so its frames are added up. */
function mp3(file: Buffer): number {
  const tagBytes = file[0] === 0xff ? 0 : 10 + file.subarray(6, 10).reduce((size, byte) => size * 128 + byte, 0);
  let seconds = 0;
  for (let at = tagBytes; at + 4 <= file.length;) {
    const header = file.readUInt32BE(at);
    const version = header >> 19 & 3;
    const kbits = (version === 3 ? MPEG1_KBITS : MPEG2_KBITS)[header >> 12 & 15];
    const rate = ([44_100, 48_000, 32_000][header >> 10 & 3] ?? 0) * ([0.25, 0, 0.5, 1][version] ?? 0);
    if ((header >>> 16 & 0xffe6) !== 0xffe2 || !kbits || !rate) {
      at++;
      continue;
    }
    const samples = version === 3 ? 1152 : 576;
    seconds += samples / rate;
    at += Math.floor(samples * kbits * 125 / rate) + (header >> 9 & 1);
  }
  return seconds;
}
