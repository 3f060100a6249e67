/** A message's headers, its body, and the text of its attachments. */
import { Buffer } from "node:buffer";
import outlook from "@kenjiuno/msgreader";
import PostalMime, { type Address } from "postal-mime";
import { decode } from "../../base/decode.ts";
import { messageOf } from "../../base/errors.ts";
import { count, paragraphs } from "../../base/text.ts";
import { htmlToText } from "../web/html_text.ts";
import { DocumentError } from "./limits.ts";

/** One large attachment must not put the message itself past the limits. */
const ATTACHMENTS_BYTES = 2_000_000;
const TOO_LARGE = "(It is too large to be read with the message. Save it with code, and read that file.)";

type AttachmentParser = (bytes: Uint8Array, name: string) => Promise<string | undefined>;

interface MailParts {
  headers: Record<string, string | undefined>;
  text?: string;
  html?: string;
  attachments: { name: string; bytes: Uint8Array }[];
}

/** One message, or a mailbox, in which each message begins with a "From " line. */
export async function mailText(bytes: Uint8Array, parse: AttachmentParser): Promise<string> {
  // Each part names its own character set, so the bytes are kept, unless an editor has saved the whole as Unicode.
  const unicode = decode(bytes);
  const raw = Buffer.from(typeof unicode === "string" ? unicode : bytes).toString("latin1").replace(/\r(?!\n)/g, "\n");
  const messages = raw.startsWith("From ") ? raw.split(/^From \S+ .*\d\d:\d\d.*\r?\n/m).filter(Boolean) : [raw];
  const texts: string[] = [];
  for (const [index, message] of messages.entries()) {
    if (messages.length > 1) texts.push(`## Message ${index + 1} of ${messages.length}`);
    texts.push(await layOut(await partsOf(Buffer.from(message, "latin1")), parse));
  }
  const text = paragraphs(...texts);
  if (text === "") throw new DocumentError("it holds no mail message");
  return text;
}

async function partsOf(message: Uint8Array): Promise<MailParts> {
  const { from, to, cc, bcc, replyTo, subject, headers, text, html, attachments } = await PostalMime.parse(message);
  return {
    headers: {
      "From": addresses(from && [from]),
      "To": addresses(to),
      "Cc": addresses(cc),
      "Bcc": addresses(bcc),
      "Reply-To": addresses(replyTo),
      // As it was written, since the sender's time zone gives "tomorrow at 9" its meaning.
      "Date": headers.find(({ key }) => key === "date")?.value,
      "Subject": subject,
    },
    text,
    html,
    attachments: attachments.map(({ filename, mimeType, content }) => ({
      name: filename ?? (mimeType === "message/rfc822" ? "message.eml" : mimeType),
      bytes: new Uint8Array(content as ArrayBuffer),
    })),
  };
}

function addresses(list: Address[] = []): string {
  return list.flatMap((entry) => entry.group ?? [entry]).map(({ name, address }) => mailbox(name, address)).join(", ");
}

function mailbox(name = "", address = ""): string {
  return name && address && name !== address ? `${name} <${address}>` : name || address;
}

/** Outlook's .msg format. */
export function outlookText(bytes: Uint8Array, parse: AttachmentParser): Promise<string> {
  const reader = new outlook.default(new Uint8Array(bytes).buffer);
  const message = reader.getFileData();
  if (message.error) throw new Error(message.error);
  const recipients = (kind: string): string | undefined =>
    message.recipients?.filter(({ recipType = "to" }) => recipType === kind)
      .map(({ name, smtpAddress, email }) => mailbox(name, smtpAddress ?? email)).join(", ");
  return layOut({
    headers: {
      From: mailbox(message.senderName, message.senderSmtpAddress ?? message.senderEmail),
      To: recipients("to"),
      Cc: recipients("cc"),
      Date: message.clientSubmitTime ?? message.messageDeliveryTime,
      Subject: message.subject,
    },
    text: message.body,
    html: message.bodyHtml ?? (message.html && Buffer.from(message.html).toString()),
    attachments: (message.attachments ?? []).map((entry) => reader.getAttachment(entry))
      .map(({ fileName, content }) => ({ name: fileName, bytes: content })),
  }, parse);
}

async function layOut({ headers, text, html = "", attachments }: MailParts, parse: AttachmentParser): Promise<string> {
  const head = Object.entries(headers).filter(([, value]) => value).map(([name, value]) => `${name}: ${value}`);
  const parts = [head.join("\n"), text?.trim() || htmlToText(html)];
  let bytesLeft = ATTACHMENTS_BYTES;
  for (const { name, bytes } of attachments) {
    const fits = bytes.length <= bytesLeft;
    if (fits) bytesLeft -= bytes.length;
    const content = !fits
      ? TOO_LARGE
      : await parse(bytes, name).catch((error) => `(It cannot be read: ${messageOf(error)}.)`) ??
        decode(bytes);
    const heading = `## Attachment: ${name} (${count(bytes.length, "byte")})`;
    parts.push(typeof content === "string" ? `${heading}\n${content.trimEnd()}` : heading);
  }
  return paragraphs(...parts);
}
