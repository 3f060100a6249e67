import { Buffer } from "node:buffer";
import { messageOf } from "../../base/errors.ts";
import { isObject, type JsonObject } from "../../base/json.ts";
import { preparePicture } from "../../media/picture.ts";
import type { Image } from "../../protocol/conversation.ts";
import { GatewayError } from "./api.ts";

/** The request with each of its `images`, in base64 or as a data URL, scaled and without its metadata. */
export async function withPreparedPictures(body: JsonObject, images: string[]): Promise<JsonObject> {
  if (images.length === 0) return body;
  const prepared = new Map<unknown, Image>();
  for (const data of new Set(images)) {
    const picture = await preparePicture(Buffer.from(data.slice(data.indexOf(",") + 1), "base64")).catch((error) => {
      throw new GatewayError(400, messageOf(error));
    });
    prepared.set(data, picture);
  }
  return JSON.parse(JSON.stringify(body, (_key, value) => {
    const source = isObject(value) && prepared.get(value.data);
    if (source) return { ...value, media_type: source.mime, data: source.base64 };
    const linked = typeof value === "string" && value.startsWith("data:") && prepared.get(value);
    return linked ? `data:${linked.mime};base64,${linked.base64}` : value;
  }));
}
