import { Buffer } from "node:buffer";

const SNIFFED_BYTES = 4_096;
const BYTE_ORDER_MARKS = { "utf-8": "\xef\xbb\xbf", "utf-16le": "\xff\xfe", "utf-16be": "\xfe\xff" };
const IN_HEADER = /charset\s*=\s*["']?([\w:.-]+)/i;
const IN_MARKUP = /<(?:meta\s[^<>]*?charset|\?xml\s[^<>]*?encoding)\s*=\s*["']?([\w:.-]+)/i;

/** Goes by the byte order mark, the header, then the markup, as browsers do. Undefined if the bytes are not text. */
export function chooseDecoder(bytes: Uint8Array, contentType: string): TextDecoder | undefined {
  const start = Buffer.from(bytes.subarray(0, SNIFFED_BYTES)).toString("latin1");
  const marked = Object.entries(BYTE_ORDER_MARKS).find(([, mark]) => start.startsWith(mark))?.[0];
  const declared = decoderFor(marked) ?? decoderFor(IN_HEADER.exec(contentType)?.[1]);
  if (start.includes("\0") && !declared?.encoding.startsWith("utf-16")) return undefined;
  // Markup that could be read as ASCII is not UTF-16, whatever it claims.
  const claimed = /^$|html|xml/.test(contentType) ? IN_MARKUP.exec(start)?.[1]?.replace(/^utf-16.*/i, "utf-8") : "";
  return declared ?? decoderFor(claimed) ?? new TextDecoder(isUtf8(bytes) ? "utf-8" : "windows-1252");
}

function decoderFor(label: string | undefined): TextDecoder | undefined {
  try {
    return label ? new TextDecoder(label) : undefined;
  } catch {
    return undefined; // An unknown name counts as none.
  }
}

function isUtf8(bytes: Uint8Array): boolean {
  try {
    new TextDecoder("utf-8", { fatal: true }).decode(bytes, { stream: true });
    return true;
  } catch {
    return false;
  }
}
