import sniffEncoding from "html-encoding-sniffer";
import { decode } from "../../base/decode.ts";
import { ToolError } from "../../base/errors.ts";
import type { ToolContext } from "../tool.ts";
import { type HttpReply, type HttpRequest, parseWebUrl, readSome, shown, withReply } from "./client.ts";
import { htmlToText } from "./html_text.ts";

interface FetchArgs {
  url: string;
  method?: string;
  headers?: Record<string, string>;
  body?: string;
  raw?: boolean;
}

const MB = 1e6;
/** How much is held in memory. A page is read only this far; other text flows on to the output. */
const HELD_MB = 10;
const MAX_MB = 100;
const ERROR_CHARS = 2_000;
const SNIFFED_BYTES = 4_096;
const METHODS = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"];
/** They could address another site on the same server, or hide a second request. */
const RESERVED_HEADERS = ["host", "content-length", "transfer-encoding", "connection", "upgrade", "expect"];
const BINARY_TYPE = /^(image\/(?!svg)|audio\/|video\/|font\/|application\/(pdf|zip|gzip|wasm))/;

export function fetchText(args: FetchArgs, context: ToolContext): Promise<string | void> {
  const request = toRequest(args);
  return withReply(request, context, async (reply) => {
    if (reply.status >= 400) {
      const detail = request.method === "HEAD" ? "" : await explanationIn(reply).catch(() => "");
      throw new ToolError(`${shown(reply.url)} answered ${reply.statusLine}${detail && `\n${detail}`}`);
    }
    if (request.method !== "HEAD") return await readText(reply, args.raw ?? false, context);
    return [reply.statusLine, ...Object.entries(reply.headers).map((header) => header.join(": "))].join("\n");
  });
}

function toRequest(args: FetchArgs): HttpRequest {
  const url = parseWebUrl(args.url);
  if (!url) throw new ToolError("The url must be a whole address that starts with https:// or http://");
  const method = args.method?.toUpperCase() || "GET";
  if (!METHODS.includes(method)) throw new ToolError(`The method must be one of ${METHODS.join(", ")}`);
  const body = args.body || undefined;
  if (body && (method === "GET" || method === "HEAD")) {
    throw new ToolError(`A ${method} has no body. Use POST to send one`);
  }

  const headers = Object.entries(args.headers ?? {}).map(([name, value]) => [name.toLowerCase(), value] as const);
  for (const [name, value] of headers) {
    if (RESERVED_HEADERS.includes(name)) throw new ToolError(`The header ${name} is set for you. Leave it out`);
    if (!/^[\w-]+$/.test(name) || /[^\t -~]/.test(value)) {
      throw new ToolError(`The header ${JSON.stringify(name)} must be one line of ASCII with a plain name`);
    }
  }
  const type = body && { "content-type": /^\s*[{[]/.test(body) ? "application/json" : "text/plain; charset=utf-8" };
  return { url, method, body, headers: { ...type, ...Object.fromEntries(headers) } };
}

async function readText(reply: HttpReply, raw: boolean, context: ToolContext): Promise<string | void> {
  const type = typeOf(reply);
  if (BINARY_TYPE.test(type)) return describeBinary(reply);
  let { bytes, isAll } = await readSome(reply, HELD_MB * MB);
  if (!bytes.length) return `[${reply.statusLine}, with no content]`;
  const decoder = chooseDecoder(bytes, type);
  if (!decoder) return describeBinary(reply);
  const text = decoder.decode(bytes, { stream: !isAll });
  if (!raw && isPage(type, text)) {
    const page = htmlToText(text, reply.url) || "[The page has no text. It may need JavaScript; try raw]";
    return isAll ? page : `${page}\n[Cut: only the first ${HELD_MB} MB of the page were read. Use raw for more]`;
  }
  if (isAll) return text;

  const write = (text: string): void => context.stdout(new TextEncoder().encode(text));
  write(text);
  for (let size = bytes.length; !isAll; size += bytes.length) {
    if (size >= MAX_MB * MB) return write(`\n[Cut at the limit of ${MAX_MB} MB]`);
    ({ bytes, isAll } = await readSome(reply, Math.min(MB, MAX_MB * MB - size)));
    write(decoder.decode(bytes, { stream: !isAll }));
  }
}

async function explanationIn(reply: HttpReply): Promise<string> {
  const { bytes } = await readSome(reply, MB / 10);
  const text = chooseDecoder(bytes, typeOf(reply))?.decode(bytes) ?? "";
  return (isPage(typeOf(reply), text) ? htmlToText(text, reply.url) : text).slice(0, ERROR_CHARS).trim();
}

function typeOf(reply: HttpReply): string {
  return reply.headers["content-type"]?.toLowerCase() ?? "";
}

/** Some servers label JSON as HTML, and some send a page with no type. */
function isPage(type: string, text: string): boolean {
  if (!type) return /^\s*<(!doctype html|html)/i.test(text);
  return /^(text\/html|application\/xhtml)/.test(type) && !/^\s*(\{\s*"|\[\s*[{"[])/.test(text);
}

function describeBinary(reply: HttpReply): string {
  const length = reply.headers["content-length"];
  const facts = `${typeOf(reply) || "unknown type"}${length ? `, ${length} bytes` : ""}`;
  return `[Binary content (${facts}) cannot be shown. Save it with a command such as curl -o FILE URL]`;
}

/** Goes by the byte order mark, the header, then the markup, as browsers do. Undefined if the bytes are not text. */
function chooseDecoder(bytes: Uint8Array, contentType: string): TextDecoder | undefined {
  const encoding: string = sniffEncoding(bytes, {
    // A <meta> tag counts only in a page. In other text, only an XML declaration does.
    .../^$|html/.test(contentType) ? { maxPrescanBytes: SNIFFED_BYTES } : { xml: true },
    transportLayerEncodingLabel: /charset\s*=\s*["']?([\w:.-]+)/i.exec(contentType)?.[1],
    defaultEncoding: typeof decode(bytes, { partial: true }) === "string" ? "utf-8" : "windows-1252",
  });
  // "replacement" is the standard's name for the encodings that browsers refuse to read.
  if (encoding === "replacement") return undefined;
  const start = new TextDecoder(encoding).decode(bytes.subarray(0, SNIFFED_BYTES));
  return start.includes("\0") ? undefined : new TextDecoder(encoding);
}
