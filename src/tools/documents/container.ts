import { Buffer } from "node:buffer";

/** A PDF may have this much before its header. */
export const HEAD_BYTES = 1024;

/** How a file that may be a document is packed. "compound" is the format of Office before 2007, and of Outlook. */
export function containerOf(bytes: Uint8Array, name: string): "pdf" | "zip" | "compound" | "mail" | undefined {
  const head = Buffer.from(bytes.subarray(0, HEAD_BYTES)).toString("latin1");
  if (head.startsWith("%PDF-") || /\.pdf$/i.test(name) && head.includes("%PDF-")) return "pdf";
  if (head.startsWith("PK\x03\x04") && !/\.(zip|jar|whl|apk)$/i.test(name)) return "zip";
  if (head.startsWith("\xd0\xcf\x11\xe0")) return "compound";
  if (/\.(eml|mbox)$/i.test(name) && head !== "") return "mail";
}
