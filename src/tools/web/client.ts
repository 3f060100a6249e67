/** An HTTP client that goes only where an `Egress` admits. `fetch` cannot be that: it resolves names for itself. */
import { Buffer } from "node:buffer";
import type { IncomingHttpHeaders, IncomingMessage } from "node:http";
import { unescape } from "node:querystring";
import { pipeline, type Transform } from "node:stream";
import { createBrotliDecompress, createUnzip } from "node:zlib";
import type { Egress } from "../../../sandbox/egress/egress.ts";
import { CERTIFICATE_REMEDY } from "../../base/certificates.ts";
import { CutShortError, messageOf, ToolError } from "../../base/errors.ts";
import type { ToolContext } from "../tool.ts";
import { openRequest } from "./route.ts";

export interface HttpRequest {
  url: URL;
  method: string;
  /** With names in lower case. */
  headers: Record<string, string>;
  body?: string;
}

export interface HttpReply {
  /** Where the redirects ended. */
  url: URL;
  status: number;
  statusLine: string;
  headers: IncomingHttpHeaders;
  /** Decompressed, and only as far as it is read. */
  body: AsyncIterator<Uint8Array>;
}

const MAX_REDIRECTS = 10;
const REDIRECTS = [301, 302, 303, 307, 308];
const DEFAULT_HEADERS = { "user-agent": "agentcore", accept: "*/*", "accept-encoding": "gzip, br" };
/** Any other header might be a credential, so it does not follow a redirect to another origin. */
const HARMLESS_HEADERS = ["accept", "accept-language", "user-agent", "range"];

/** Sends a request and lets `read` use the reply, all within the call's time. Then it ends the connection. */
export async function withReply<T>(
  request: HttpRequest,
  { egress, signal, timeoutMs }: Pick<ToolContext, "egress" | "signal" | "timeoutMs">,
  read: (reply: HttpReply) => Promise<T>,
): Promise<T> {
  const stop = new AbortController();
  const timer = setTimeout(() => stop.abort(), Math.min(timeoutMs, 2 ** 31 - 1));
  try {
    return await read(await follow(request, egress, AbortSignal.any([signal, stop.signal])));
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof ToolError) throw error;
    const reason = stop.signal.aborted ? `it took more than ${timeoutMs / 1000} seconds` : reasonOf(error);
    const Failure = wasNeverSent(error) ? ToolError : CutShortError;
    throw new Failure(`Cannot fetch ${shown(request.url)}: ${reason}`, { cause: error });
  } finally {
    clearTimeout(timer);
    stop.abort();
  }
}

/** Reads on until it has `limit` bytes or a little more. */
export async function readSome(reply: HttpReply, limit: number): Promise<{ bytes: Uint8Array; isAll: boolean }> {
  const pieces: Uint8Array[] = [];
  for (let size = 0; size < limit;) {
    const { done, value } = await reply.body.next();
    if (done) return { bytes: Buffer.concat(pieces), isAll: true };
    pieces.push(value);
    size += value.length;
  }
  return { bytes: Buffer.concat(pieces), isAll: false };
}

export function parseWebUrl(text: string, base?: URL): URL | undefined {
  const url = URL.parse(text, base);
  return url && /^https?:$/.test(url.protocol) ? url : undefined;
}

/** Without the password and the query, where tokens live. */
export function shown(url: URL): string {
  return url.origin + url.pathname;
}

async function follow(first: HttpRequest, egress: Egress, signal: AbortSignal): Promise<HttpReply> {
  for (let request = first, redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const message = await send(request, egress, signal);
    const { statusCode: status = 0, statusMessage = "", headers } = message;
    if (!REDIRECTS.includes(status) || !headers.location) {
      const statusLine = `${status} ${statusMessage}`.trim();
      return { url: request.url, status, statusLine, headers, body: decompress(message) };
    }
    message.destroy();
    request = redirect(request, status, Buffer.from(headers.location, "latin1").toString());
  }
  throw new Error(`it redirects more than ${MAX_REDIRECTS} times`);
}

function redirect(request: HttpRequest, status: number, location: string): HttpRequest {
  const url = parseWebUrl(location, request.url);
  if (!url) throw new Error("it redirects to something that is not an http or https address");
  const becomesGet = status === 303 ? request.method !== "HEAD" : status < 303 && request.method === "POST";
  const { method, body } = becomesGet ? { method: "GET", body: undefined } : request;
  const isElsewhere = url.origin !== request.url.origin;
  if (isElsewhere && method !== "GET" && method !== "HEAD") {
    throw new Error(`it redirects the ${method} to ${shown(url)}, which needs a call of its own`);
  }
  const headers = Object.entries(request.headers).filter(([name]) =>
    isElsewhere ? HARMLESS_HEADERS.includes(name) : !(becomesGet && name.startsWith("content-"))
  );
  return { url, method, body, headers: Object.fromEntries(headers) };
}

async function send(
  { url, method, headers, body }: HttpRequest,
  egress: Egress,
  signal: AbortSignal,
): Promise<IncomingMessage> {
  const options = {
    method,
    signal,
    auth: url.username || url.password ? unescape(`${url.username}:${url.password}`) : undefined,
    headers: { ...DEFAULT_HEADERS, ...headers, ...body && { "content-length": Buffer.byteLength(body) } },
    maxHeaderSize: 65_536,
  };
  const request = await openRequest(url, options, egress);
  return await new Promise((resolve, reject) => {
    request.on("response", resolve)
      .on("error", reject)
      .on("close", () => reject(new Error("the server closed the connection without an answer")))
      .end(body);
  });
}

/** node:zlib inflates a piece at a time, whereas DecompressionStream would inflate a whole bomb at once. */
async function* decompress(message: IncomingMessage): AsyncGenerator<Uint8Array> {
  const coding = message.headers["content-encoding"]?.toLowerCase() ?? "";
  const isEmpty = message.statusCode === 204 || message.statusCode === 304 || message.headers["content-length"] === "0";
  if (isEmpty || !/gzip|deflate|br|zstd|compress/.test(coding)) return yield* message;
  if (!/^(br|deflate|(x-)?gzip)$/.test(coding)) throw new Error(`its compression, ${coding}, is not supported`);
  const inflater: Transform = coding === "br" ? createBrotliDecompress() : createUnzip();
  // A failure on either side surfaces when the inflater is read.
  yield* pipeline(message, inflater, () => {});
}

function wasNeverSent(error: unknown): boolean {
  if (error instanceof AggregateError) return error.errors.every(wasNeverSent);
  return ["ECONNREFUSED", "ENETUNREACH", "ENOTFOUND"].includes((error as NodeJS.ErrnoException).code ?? "");
}

function reasonOf(error: unknown): string {
  if (error instanceof AggregateError) return reasonOf(error.errors[0]);
  const { code } = error as NodeJS.ErrnoException;
  if (/CERT|UNABLE_TO_(VERIFY|GET_ISSUER)/.test(code ?? "")) {
    return `its certificate cannot be trusted (${messageOf(error)}). ${CERTIFICATE_REMEDY}`;
  }
  if (code === "ECONNREFUSED") return "the connection was refused";
  return code === "ECONNRESET" ? "the connection broke off" : messageOf(error);
}
