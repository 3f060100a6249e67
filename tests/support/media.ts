/** Small media files, and the check that the fake providers make of an image. */
import { demand } from "./script.ts";

/** One pixel. */
export const PNG = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==",
  "base64",
);

/** Silence, at 8 kHz in 8 bits. */
export function wav(seconds) {
  const file = Buffer.alloc(44 + seconds * 8000, 128);
  file.write("RIFF....WAVEfmt \x10\0\0\0\x01\0\x01\0\x40\x1f\0\0\x40\x1f\0\0\x01\0\x08\0data", "latin1");
  file.writeUInt32LE(file.length - 8, 4);
  file.writeUInt32LE(file.length - 44, 40);
  return file;
}

const STARTS = { "image/png": "\x89PNG", "image/jpeg": "\xff\xd8\xff", "image/gif": "GIF8", "image/webp": "RIFF" };

export function decodeImage(base64, claimed) {
  demand(/^[A-Za-z\d+/=]+$/.test(base64), "illegal base64 data");
  const bytes = Buffer.from(base64, "base64");
  const mime = Object.keys(STARTS).find((mime) => bytes.toString("latin1", 0, 4).startsWith(STARTS[mime]));
  demand(mime && mime === (claimed ?? mime), "The image does not match the given media type");
  return bytes;
}
