/** Prepares a picture for a model. Every picture that leaves the process passes through here. */
import { Buffer } from "node:buffer";
import type { PhotonImage } from "@cf-wasm/photon/node";
import { ToolError } from "../base/errors.ts";
import { formatOf } from "../base/media_formats.ts";
import type { Image } from "../protocol/conversation.ts";

/** The longest side that Claude takes, however many pictures a request has. */
const MAX_SIDE = 2000;
/** In base64 this is 5 MB, which every provider takes. */
const MAX_BYTES = 3_750_000;
/** A small file can claim any size, and each pixel takes memory to decode. */
const MAX_MEGAPIXELS = 65;
const JPEG_QUALITY = 88;
const PNG_SIGNATURE_BYTES = 8;
const PNG_PIXEL_CHUNKS = ["IHDR", "PLTE", "tRNS", "IDAT", "IEND"];

/**
 * The picture upright, with no side over 2,000 pixels, and with nothing but its pixels: no GPS position, camera, date,
 * thumbnail or comment. Takes a PNG, JPEG, GIF or WebP file, and throws `ToolError` for anything else.
 */
export async function preparePicture(bytes: Uint8Array): Promise<Image> {
  const format = await formatOf(bytes);
  if (format?.kind !== "image") throw new ToolError("The picture is not a PNG, JPEG, GIF or WebP image.");
  // These are slow to load. Photon is WebAssembly, so a hostile file cannot reach beyond the decoder's own memory.
  const [photon, { imageSize }] = await Promise.all([import("@cf-wasm/photon/node"), import("image-size")]);
  const orientation = await orientationOf(bytes);
  using memory = new DisposableStack();
  const own = (image: PhotonImage): PhotonImage => memory.adopt(image, () => image.free());

  function decode(): PhotonImage {
    try {
      const { width, height } = imageSize(bytes);
      if (width * height <= MAX_MEGAPIXELS * 1e6) return own(photon.PhotonImage.new_from_byteslice(bytes));
    } catch (cause) {
      throw new ToolError(`The picture is ${format!.name} that is damaged or cut short.`, { cause });
    }
    throw new ToolError(`The picture passes the limit of ${MAX_MEGAPIXELS} megapixels. Scale it down first.`);
  }

  let image = decode();
  const scale = MAX_SIDE / Math.max(image.get_width(), image.get_height());
  const side = (pixels: number): number => Math.max(1, Math.round(pixels * scale));
  if (scale < 1) {
    image = own(
      photon.resize(image, side(image.get_width()), side(image.get_height()), photon.SamplingFilter.Triangle),
    );
  }
  const suitsPng = format.mime !== "image/jpeg" && bytes.length <= MAX_BYTES;
  if (suitsPng && format.mime === "image/png" && scale >= 1 && orientation === 1) {
    return { mime: "image/png", base64: pixelChunks(bytes).toString("base64") };
  }

  const { pixels, width, height } = uprightOnWhite(image, orientation);
  const upright = own(new photon.PhotonImage(pixels, width, height));
  const png = suitsPng ? upright.get_bytes() : undefined;
  if (png && png.length <= MAX_BYTES) return { mime: "image/png", base64: png.toBase64() };
  for (let quality = JPEG_QUALITY;; quality -= 20) {
    const jpeg = upright.get_bytes_jpeg(quality);
    if (jpeg.length <= MAX_BYTES) return { mime: "image/jpeg", base64: jpeg.toBase64() };
  }
}

/** EXIF's number for how the camera was held, from 1 (upright) to 8. */
async function orientationOf(bytes: Uint8Array): Promise<number> {
  const { default: reader } = await import("exifreader");
  try {
    const value = Number(reader.load(new Uint8Array(bytes).buffer, { expanded: true }).exif?.Orientation?.value);
    return value >= 1 && value <= 8 ? value : 1;
  } catch {
    return 1;
  }
}

/** Models drop transparency, and would then see dark lines on black. */
function uprightOnWhite(
  image: PhotonImage,
  orientation: number,
): { pixels: Uint8Array; width: number; height: number } {
  const [source, columns, rows] = [image.get_raw_pixels(), image.get_width(), image.get_height()];
  const swapsSides = orientation >= 5;
  const flipsColumns = [2, 3, 7, 8].includes(orientation);
  const flipsRows = [3, 4, 6, 7].includes(orientation);
  const pixels = new Uint8Array(source.length).fill(255);
  for (let row = 0; row < rows; row++) {
    for (let column = 0; column < columns; column++) {
      const x = flipsColumns ? columns - 1 - column : column;
      const y = flipsRows ? rows - 1 - row : row;
      const from = 4 * (row * columns + column);
      const to = 4 * (swapsSides ? x * rows + y : y * columns + x);
      const opacity = source[from + 3]! / 255;
      for (let colour = 0; colour < 3; colour++) pixels[to + colour] = 255 - (255 - source[from + colour]!) * opacity;
    }
  }
  return { pixels, width: swapsSides ? rows : columns, height: swapsSides ? columns : rows };
}

/** A PNG file without its other chunks. Encoding it again could make a screenshot much larger. */
function pixelChunks(bytes: Uint8Array): Buffer {
  const file = Buffer.from(bytes);
  const kept = [file.subarray(0, PNG_SIGNATURE_BYTES)];
  for (let start = PNG_SIGNATURE_BYTES, type = ""; type !== "IEND" && start + 12 <= file.length;) {
    const end = start + 12 + file.readUInt32BE(start);
    type = file.toString("latin1", start + 4, start + 8);
    if (PNG_PIXEL_CHUNKS.includes(type)) kept.push(file.subarray(start, end));
    start = end;
  }
  return Buffer.concat(kept);
}
