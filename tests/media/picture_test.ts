import assert from "node:assert/strict";
import { crc32 } from "node:zlib";
import { PhotonImage } from "@cf-wasm/photon/node";
import { preparePicture } from "../../src/media/picture.ts";
import { PNG } from "../support/media.ts";

const PLACE = "48.8584N 2.2945E";

/** Black, with the stored top left quarter red. */
function drawing(width, height, opacity = 255) {
  const pixels = new Uint8Array(width * height * 4);
  for (let at = 0; at < width * height; at++) {
    pixels.set([at % width < width / 2 && at / width < height / 2 ? 255 : 0, 0, 0, opacity], at * 4);
  }
  return new PhotonImage(pixels, width, height);
}

const exif = (orientation) =>
  Buffer.from(`MM\0*\0\0\0\x08\0\x01\x01\x12\0\x03\0\0\0\x01\0${String.fromCharCode(orientation)}\0\0\0\0\0\0${PLACE}`);

function pngChunk(type, data) {
  const chunk = Buffer.concat([Buffer.alloc(4), Buffer.from(type), Buffer.from(data), Buffer.alloc(4)]);
  chunk.writeUInt32BE(data.length);
  chunk.writeUInt32BE(crc32(chunk.subarray(4, -4)), chunk.length - 4);
  return chunk;
}

const WITH_EXIF = {
  jpeg(image, data) {
    const file = image.get_bytes_jpeg(90);
    const head = Buffer.from([0xff, 0xe1, 0, data.length + 8, ...Buffer.from("Exif\0\0")]);
    return Buffer.concat([file.subarray(0, 2), head, data, file.subarray(2), Buffer.from(PLACE)]);
  },
  png(image, data) {
    const file = image.get_bytes();
    const chunks = [pngChunk("eXIf", data), pngChunk("tEXt", `Comment\0${PLACE}`)];
    return Buffer.concat([file.subarray(0, 33), ...chunks, file.subarray(33), Buffer.from(PLACE)]);
  },
  webp(image, data) {
    const header = Buffer.from("RIFF....WEBPVP8X\x0a\0\0\0\x08\0\0\0......");
    header.writeUIntLE(image.get_width() - 1, 24, 3);
    header.writeUIntLE(image.get_height() - 1, 27, 3);
    const tag = Buffer.from([...Buffer.from("EXIF"), data.length, 0, 0, 0]);
    const file = Buffer.concat([header, image.get_bytes_webp().subarray(12), tag, data]);
    file.writeUInt32LE(file.length - 8, 4);
    return file;
  },
};

async function prepared(file) {
  const bytes = Buffer.from((await preparePicture(file)).base64, "base64");
  const image = PhotonImage.new_from_byteslice(bytes);
  return { bytes, width: image.get_width(), height: image.get_height(), pixels: image.get_raw_pixels() };
}

/** Where EXIF says that the stored top left corner is shown, for the orientations 1 to 8. */
const SHOWN_AT = ["NW", "NE", "SE", "SW", "NW", "NE", "SE", "SW"];

for (const [format, withExif] of Object.entries(WITH_EXIF)) {
  Deno.test(`a ${format} loses its metadata, and is turned as its camera was held`, async () => {
    for (let orientation = 1; orientation <= 8; orientation++) {
      const { bytes, width, height, pixels } = await prepared(withExif(drawing(64, 32), exif(orientation)));
      assert.ok(!bytes.includes(PLACE));
      assert.deepEqual([width, height], orientation < 5 ? [64, 32] : [32, 64]);
      const corners = { NW: 0, NE: width - 1, SW: width * (height - 1), SE: width * height - 1 };
      assert.deepEqual(Object.keys(corners).filter((name) => pixels[corners[name] * 4] > 128), [
        SHOWN_AT[orientation - 1],
      ]);
    }
  });
}

Deno.test("a picture is scaled by its sides, however few its bytes", async () => {
  for (const [given, expected] of [[[40, 10_000], [8, 2000]], [[9000, 1], [2000, 1]], [[2000, 4], [2000, 4]]]) {
    const { width, height } = await prepared(drawing(...given).get_bytes());
    assert.deepEqual([width, height], expected);
  }
});

Deno.test("what is transparent in a scaled picture becomes white", async () => {
  const { pixels } = await prepared(drawing(4000, 2, 0).get_bytes());
  assert.ok(pixels.every((value) => value === 255));
});

Deno.test("a damaged or enormous picture is refused, and the next one still works", async () => {
  const enormous = Buffer.from(PNG);
  enormous.writeUInt32BE(50_000, 16);
  enormous.writeUInt32BE(50_000, 20);
  await assert.rejects(preparePicture(enormous), /limit of 65 megapixels/);
  await assert.rejects(preparePicture(drawing(64, 64).get_bytes().subarray(0, 70)), /damaged or cut short/);
  await assert.rejects(preparePicture(Buffer.from("hello")), /not a PNG/);
  assert.equal((await preparePicture(PNG)).base64, PNG.toString("base64"));
});
