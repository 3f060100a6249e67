/** Picks the library for a document by its content. Each is large, so only that one is loaded. */
import { Buffer } from "node:buffer";
import { unzipSync } from "fflate";
import { containerOf } from "./container.ts";
import { DOCUMENT_LIMITS, DocumentError } from "./limits.ts";

/** Returns nothing if the bytes are no document. Call it only in the reader's process. */
export async function parseDocument(bytes: Uint8Array, name: string): Promise<string | undefined> {
  switch (containerOf(bytes, name)) {
    case "pdf":
      return (await import("./pdf.ts")).pdfText(bytes);
    case "mail":
      return (await import("./mail.ts")).mailText(bytes, parseDocument);
    case "zip":
      return parseZip(bytes);
    case "compound":
      return parseCompound(bytes);
  }
}

async function parseZip(bytes: Uint8Array): Promise<string | undefined> {
  const names: string[] = [];
  let unpacked = 0;
  // This reads only the list of entries. An archive that lies about their sizes meets the limit on memory.
  unzipSync(bytes, {
    filter({ name, originalSize }) {
      names.push(name);
      unpacked += originalSize;
      return false;
    },
  });
  const has = (part: RegExp): boolean => names.some((name) => part.test(name));
  const isWord = has(/^word\/document\d*\.xml$/i);
  const isWorkbook = has(/^xl[\\/]workbook\.(xml|bin)$/i) ||
    Buffer.from(bytes.subarray(0, 200)).includes("opendocument.spreadsheet");
  if (!isWord && !isWorkbook) return undefined;
  const { unpackedMb } = DOCUMENT_LIMITS;
  if (unpacked > unpackedMb * 1e6) throw new DocumentError(`it expands past the limit of ${unpackedMb} MB`);
  return isWord ? (await import("./word.ts")).wordText(bytes) : (await import("./workbook.ts")).workbookText(bytes);
}

async function parseCompound(bytes: Uint8Array): Promise<string | undefined> {
  const { streamsOf, workbookText } = await import("./workbook.ts");
  const streams = streamsOf(bytes);
  if (streams.includes("EncryptedPackage")) throw new DocumentError("it is protected by a password");
  if (streams.includes("WordDocument")) return (await import("./word.ts")).oldWordText(bytes);
  if (streams.includes("Workbook") || streams.includes("Book")) return workbookText(bytes);
  if (streams.includes("__properties_version1.0")) return (await import("./mail.ts")).outlookText(bytes, parseDocument);
}
