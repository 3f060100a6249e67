/** What the process that reads a document and the one that starts it must agree on. */

/** As the first argument, it makes agentcore read one document from stdin. The document's name follows. */
export const READER_ARGUMENT = "--internal-read-document";

export const DOCUMENT_LIMITS = { fileMb: 100, unpackedMb: 100, textMb: 20, memoryMb: 1000, seconds: 60 };

/** The message is a clause that names the cause, to follow "Cannot read FILE: ". */
export class DocumentError extends Error {
  override name = "DocumentError";
}

/** The text is absent if the bytes turned out to be no document. */
export interface ReaderReply {
  text?: string;
  error?: string;
}
