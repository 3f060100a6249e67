/** What every request must pass, whoever sends it. */
import { ForbiddenError, RateLimitError } from "../base/errors.ts";
import { jsonExcess } from "../base/json.ts";
import { HttpError } from "./errors.ts";

const LOOPBACK_NAMES = ["127.0.0.1", "localhost", "[::1]"];
const MAX_BODY_MB = 10;
const MAX_BODY_BYTES = MAX_BODY_MB * 1024 * 1024;
const BURST = 600;
const REQUESTS_PER_SECOND = 50;

/** A web page can point a name of its own at the loopback address. Any port is accepted, since it may be forwarded. */
export function checkHost(request: Request, otherNames: string[]): void {
  const name = (request.headers.get("host") ?? "").replace(/:\d+$/, "").toLowerCase();
  if (!LOOPBACK_NAMES.includes(name) && !otherNames.includes(name)) {
    throw new ForbiddenError("The Host must be 127.0.0.1 or localhost or, for a webhook, one of webhooks.hosts.");
  }
}

/** A page on another port is the same site to a browser, so the cookie's SameSite is not enough. */
export function checkOrigin({ headers }: Request): void {
  const origin = headers.get("origin");
  if (origin !== null && origin.toLowerCase() !== `http://${headers.get("host")?.toLowerCase()}`) {
    throw new ForbiddenError("Pages of another Origin may not call this API.");
  }
}

/** The same request with its body read, which stops at the limit whatever length was declared. */
export async function withinSize(request: Request): Promise<Request> {
  const tooLarge = (): Error => new HttpError(413, `The body is larger than the limit of ${MAX_BODY_MB} MB.`);
  if (request.method === "GET" || request.method === "HEAD" || !request.body) return request;
  if (Number(request.headers.get("content-length")) > MAX_BODY_BYTES) throw tooLarge();
  const chunks = [];
  let bytes = 0;
  try {
    for await (const chunk of request.body.values({ preventCancel: true })) {
      if ((bytes += chunk.length) > MAX_BODY_BYTES) break;
      chunks.push(chunk);
    }
  } catch {
    throw new HttpError(400, "The body broke off.");
  }
  if (bytes > MAX_BODY_BYTES) throw tooLarge();
  const body = new Blob(chunks);
  const text = await body.text();
  // Whichever route reads it next would parse it before looking at its shape.
  const excess = /^\s*[[{]/.test(text) && jsonExcess(text);
  if (excess) throw new HttpError(400, `The body ${excess}.`);
  return new Request(request, { body });
}

/** A bucket for each caller, so that one who floods the daemon shuts out nobody else. */
export class RateLimiter {
  readonly #buckets = new Map<string, { left: number; atMs: number }>();

  take(caller: string, nowMs: number): void {
    const bucket = this.#buckets.get(caller) ?? { left: BURST, atMs: nowMs };
    const left = Math.min(BURST, bucket.left + Math.max(0, nowMs - bucket.atMs) / 1000 * REQUESTS_PER_SECOND);
    if (left < 1) {
      throw new RateLimitError(
        `Too many requests. The limit is ${BURST} at once, then ${REQUESTS_PER_SECOND} a second.`,
      );
    }
    this.#buckets.set(caller, { left: left - 1, atMs: nowMs });
  }
}
