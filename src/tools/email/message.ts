/**
 * Writes a message in the Internet's format (RFC 5322 and MIME): all ASCII, in short lines. The mimetext package is not
 * used: it demands a From header, which a draft leaves to the mail program, and it neither folds nor encodes the text.
 */
import { Buffer } from "node:buffer";
import { domainToASCII } from "node:url";
import { ToolError } from "../../base/errors.ts";

export interface EmailAttachment {
  name: string;
  type: string;
  bytes: Uint8Array;
}

export interface EmailMessage {
  to: string[];
  cc: string[];
  subject: string;
  body: string;
  attachments: EmailAttachment[];
}

const CRLF = "\r\n";
const MAX_HEADER_CHARS = 20_000;
/** What fits on a header's first line once encoded. */
const WORD_BYTES = 39;
const ADDRESS =
  /^([\w!#$%&'*+/=?^`{|}~-]+(?:\.[\w!#$%&'*+/=?^`{|}~-]+)*)@([\p{L}\p{M}\p{N}-]+(?:\.[\p{L}\p{M}\p{N}-]+)*)$/u;

export function formatMessage({ to, cc, subject, body, attachments }: EmailMessage): string {
  const [recipients, copied] = [mailboxes("to", to), mailboxes("cc", cc)];
  if (!recipients) throw new ToolError('"to" needs an address, such as name@example.com');
  const title = oneLine("subject", subject);
  const headers = [
    `Date: ${new Date().toUTCString().replace("GMT", "+0000")}`,
    `To: ${recipients}`,
    ...copied ? [`Cc: ${copied}`] : [],
    `Subject: ${isPlain(title) ? fold(title) : encodedWords(title)}`,
    // Mail programs that know this header open the file as a draft.
    "X-Unsent: 1",
    "MIME-Version: 1.0",
  ];
  if (!attachments.length) return [...headers, textPart(body)].join(CRLF);
  const boundary = `=_${crypto.randomUUID()}`;
  const parts = [textPart(body), ...attachments.map(attachmentPart)].flatMap((part) => [`--${boundary}`, part]);
  const type = `Content-Type: multipart/mixed;${CRLF} boundary="${boundary}"`;
  return [...headers, type, "", ...parts, `--${boundary}--`, ""].join(CRLF);
}

/** A line break would let the text add headers of its own, such as Bcc. */
function oneLine(field: string, text: string): string {
  if (/[\p{Cc}\u2028\u2029]/u.test(text.trim())) throw new ToolError(`"${field}" must be a single line`);
  if (text.length > MAX_HEADER_CHARS) throw new ToolError(`"${field}" is over ${MAX_HEADER_CHARS} characters`);
  return text.trim();
}

function mailboxes(field: string, lists: string[]): string {
  const entries = lists.flatMap((list) => oneLine(field, list).match(/(?:"[^"]*"|[^,;])+/g) ?? []);
  return entries.map((entry) => entry.trim()).filter(Boolean).map(mailbox).join(`,${CRLF} `);
}

function mailbox(entry: string): string {
  const [, written = "", bare = entry] = /^("[^"]*"\s*|[^<>@]*)<([^<>]*)>$/.exec(entry) ?? [];
  const [, local, domain = ""] = ADDRESS.exec(bare.trim()) ?? [];
  if (!local || local.includes("=?") || !domainToASCII(domain) || entry.length > 320) {
    throw new ToolError(
      `${JSON.stringify(entry)} is not an email address. Write name@example.com or Name <name@example.com>`,
    );
  }
  const [address, name] = [`${local}@${domainToASCII(domain)}`, written.trim().replace(/^"(.*)"$/, "$1")];
  if (!name) return address;
  return `${isPlain(name) ? `"${name.replace(/["\\]/g, "\\$&")}"` : encodedWords(name)}${CRLF} <${address}>`;
}

function isPlain(text: string): boolean {
  return !/[^ -~]|=\?|\S{69}| {2}/.test(text);
}

function fold(text: string): string {
  return text.match(/\S.{0,67}(?= |$)/g)?.join(`${CRLF} `) ?? "";
}

/** RFC 2047. No character may be split between two words. */
function encodedWords(text: string): string {
  const words = [""];
  for (const character of text) {
    if (Buffer.byteLength(words.at(-1) + character) > WORD_BYTES) words.push("");
    words[words.length - 1] += character;
  }
  return words.map((word) => `=?utf-8?B?${Buffer.from(word).toString("base64")}?=`).join(`${CRLF} `);
}

/** Quoted-printable, so that the draft can still be read as a plain file. */
function textPart(body: string): string {
  const lines = body.split(/\r\n|[\r\n]/).map((line) =>
    line.replace(/[^ -<>-~]+| $/g, (text) => escapeBytes(text, "="))
      // A soft break comes after at most 75 characters, and never inside an escape.
      .match(/.{1,75}(?<!=|=.)/g)?.join(`=${CRLF}`) ?? ""
  );
  const headers = ["Content-Type: text/plain; charset=utf-8", "Content-Transfer-Encoding: quoted-printable"];
  return [...headers, "", ...lines, ...lines.at(-1) ? [""] : []].join(CRLF);
}

function attachmentPart({ name, type, bytes }: EmailAttachment): string {
  const escaped = name.replace(/[^\w.-]+/g, (text) => escapeBytes(text, "%"));
  const filename = /^[\w.,() -]+$/.test(name) ? `filename="${name}"` : `filename*=utf-8''${escaped}`;
  return [
    `Content-Type: ${type}`,
    `Content-Disposition: attachment;${CRLF} ${filename}`,
    "Content-Transfer-Encoding: base64",
    "",
    Buffer.from(bytes).toString("base64").replace(/.{76}(?=.)/g, `$&${CRLF}`),
  ].join(CRLF);
}

function escapeBytes(text: string, mark: string): string {
  return Buffer.from(text).toString("hex").toUpperCase().replace(/../g, `${mark}$&`);
}
