/** Transcriptions and images from an OpenAI-compatible server. Money is reserved and settled for each attempt. */
import { Buffer } from "node:buffer";
import * as z from "zod";
import type { Account } from "../../protocol/cost.ts";
import { parseJson } from "../../base/json.ts";
import type { UnitModel } from "../media_roles.ts";
import { ModelError, type ModelRequest } from "../model.ts";
import { retrying } from "../retry.ts";
import { exchange } from "./exchange.ts";

export type Paid = Pick<ModelRequest, "signal" | "onProgress"> & { account: Account };

export interface Speech {
  bytes: Uint8Array;
  mime: string;
  /** Servers take the format from the file's name. */
  extension: string;
  seconds: number;
  language?: string;
}

export interface Drawing {
  prompt: string;
  size?: string;
  format?: "png" | "jpeg" | "webp";
}

const NO_TOKENS = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };

const Seconds = z.number().nonnegative().optional().catch(undefined);
const Transcript = z.object({
  text: z.string(),
  duration: Seconds,
  usage: z.object({ seconds: Seconds }).optional().catch(undefined),
});
const Images = z.object({ data: z.tuple([z.object({ b64_json: z.string().min(1) })], z.unknown()) });

export async function transcribe(model: UnitModel, recording: Speech, paid: Paid): Promise<string> {
  const { bytes, mime, extension, seconds, language } = recording;
  const body = new FormData();
  body.set("model", model.id);
  body.set("response_format", "json");
  if (language) body.set("language", language);
  body.set("file", new Blob([bytes as Uint8Array<ArrayBuffer>], { type: mime }), `recording.${extension}`);
  const { text } = await post(model, paid, {
    body,
    shape: Transcript,
    lacking: "transcript",
    units: Math.ceil(seconds) / 60,
    billed: ({ usage, duration }) => (usage?.seconds ?? duration ?? NaN) / 60,
  });
  return text;
}

export async function generateImage(
  model: UnitModel,
  { prompt, size, format }: Drawing,
  paid: Paid,
): Promise<Uint8Array> {
  // The gpt-image models always answer in base64, and refuse to be asked for it.
  const output = /gpt-image/.test(model.id) ? { output_format: format } : { response_format: "b64_json" };
  const body = JSON.stringify({ model: model.id, prompt, n: 1, size, ...output });
  const { data } = await post(model, paid, { body, shape: Images, lacking: "image in base64", units: 1 });
  return Buffer.from(data[0].b64_json, "base64");
}

interface Order<T> {
  body: string | FormData;
  shape: z.ZodType<T>;
  /** What the error calls missing when the reply has another shape. */
  lacking: string;
  units: number;
  /** Where the reply decides the units. NaN if it does not say. */
  billed?(reply: T): number;
}

function post<T>({ info, endpoint, unitUsd }: UnitModel, paid: Paid, order: Order<T>): Promise<T> {
  const { account, signal } = paid;
  const usd = order.units * unitUsd;
  const guess = { usd, usage: NO_TOKENS, estimated: !info.local };

  async function attempt(): Promise<T> {
    const reservation = await account.reserve({ model: info.spec, minUsd: usd, maxUsd: usd }, signal);
    let reply: T;
    try {
      reply = await exchange(endpoint, signal, async (fetch) => {
        const text = await (await fetch(endpoint.url, { method: "POST", body: order.body })).text();
        const parsed = order.shape.safeParse(parseJson(text));
        if (parsed.success) return parsed.data;
        throw new ModelError("unusable", `The reply of ${info.spec} holds no ${order.lacking}. Check the server.`);
      });
    } catch (error) {
      await (error instanceof ModelError && error.options.rejected ? reservation.release() : reservation.settle(guess));
      throw error;
    }
    const units = order.billed?.(reply) ?? order.units;
    await reservation.settle(
      Number.isNaN(units) ? guess : { ...guess, usd: units * unitUsd, estimated: info.priceEstimated },
    );
    return reply;
  }

  return retrying(attempt, endpoint.clock, paid);
}
