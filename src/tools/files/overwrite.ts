/** A model may replace only a file whose present content it knows. Otherwise it would destroy what it never saw. */
import { createHash, type Hash } from "node:crypto";
import { decode } from "../../base/decode.ts";
import { withoutLastNewline } from "../../base/text.ts";
import type { FileKnowledge, FileSight } from "../../protocol/file_sight.ts";

const OR_EDIT = "or change a part of it with edit_file.";

export function newDigest(): Hash {
  return createHash("sha256");
}

export function digestOf(bytes: Uint8Array): string {
  return newDigest().update(bytes).digest("hex");
}

/** Why the caller may not replace a file that holds `bytes`, if it may not. `name` is relative to the workspace. */
export function overwriteRefusal(
  { sights, opening }: FileKnowledge,
  name: string,
  bytes: Uint8Array,
): string | undefined {
  if (!sights || bytes.length === 0) return undefined;
  const digest = digestOf(bytes);
  if (isKnown(sights, digest) || isPreviewed(opening, name, bytes)) return undefined;
  if (sights.every(({ editOf }) => editOf)) return `it exists, and you have not read it. Read it first, ${OR_EDIT}`;
  const reads = sights.filter((sight) => sight.digest === digest && sight.lines);
  if (reads.length > 0) {
    const unread = firstUnreadLine(reads);
    return `you have seen only a part of it, so the rest would be lost. Read on from line ${unread}, ${OR_EDIT}`;
  }
  const wasEdited = sights.at(-1)?.digest === digest;
  const reason = wasEdited ? "you have not seen all of it as it is now" : "it has changed since you read it";
  return `${reason}. Read it again, ${OR_EDIT}`;
}

function isKnown(sights: FileSight[], digest: string): boolean {
  const known = new Set<string>();
  for (const sight of sights) {
    const reads = sights.filter((other) => other.digest === sight.digest && other.lines);
    const isWhole = sight.lines ? firstUnreadLine(reads) > sight.lines.total : !sight.editOf || known.has(sight.editOf);
    if (isWhole) known.add(sight.digest);
  }
  return known.has(digest);
}

function firstUnreadLine(reads: FileSight[]): number {
  const ranges = reads.flatMap(({ lines }) => lines ?? []).sort((a, b) => a.first - b.first);
  return ranges.reduce((next, { first, last }) => first <= next ? Math.max(next, last + 1) : next, 1);
}

/** A whole preview is a paragraph with the file's name, a colon and its content. */
function isPreviewed(opening: string | undefined, name: string, bytes: Uint8Array): boolean {
  const text = opening !== undefined && bytes.length <= 4 * opening.length && decode(bytes);
  return typeof text === "string" && opening!.includes(`\n${name}:\n${withoutLastNewline(text)}\n\n`);
}
