import { structuredPatch, type StructuredPatchHunk } from "diff";
import { decode, encodingOf } from "../../base/decode.ts";
import { InputError } from "../../base/errors.ts";
import { pacer } from "../../base/wait.ts";
import type { Edit, NetEdit } from "./compare.ts";
import { type FileEntry, type LinkEntry, sameContent, sameState, type TreeEntry } from "./entry.ts";
import { isInGit, movesIn, netChanges } from "./history.ts";
import type { SnapshotStore } from "./store.ts";

const MAX_FILE_BYTES = 5 * 2 ** 20;
const MAX_PATCH_CHARS = 50 * 2 ** 20;
/** Finding the shortest diff can take minutes. Past these, a file is shown as replaced whole. */
const FILE_TIME_MS = 500;
const TOTAL_TIME_MS = 5000;

type Side = FileEntry | LinkEntry | undefined;

interface Allowance {
  bytes: number;
  timeMs: number;
}

/** Where the user edited a file between spans it gets several diffs, so that their edit is not shown as the run's. */
export async function formatPatch(store: SnapshotStore, edits: NetEdit[]): Promise<string> {
  const history = edits.filter(({ path }) => !isInGit(path));
  const gitNote = history.length < edits.length ? "Folder .git changed\n" : "";
  const pause = pacer();
  const deadlineMs = Date.now() + TOTAL_TIME_MS;
  const moves = [...movesIn(history)];
  const moved = new Set(moves.flat());
  let patch = gitNote + history.map(folderNote).join("") + moves.map(([to, from]) => renaming(from, to)).join("");
  for (const edit of history.flatMap(({ path, stretches }) => moved.has(path) ? [] : stretches)) {
    await pause();
    const [from, to] = [sideOf(edit.from), sideOf(edit.to)];
    if (sameState(from, to) || edit.from?.kind === "other") continue;
    const allowance = {
      bytes: Math.min(MAX_FILE_BYTES, MAX_PATCH_CHARS - patch.length),
      timeMs: Math.min(FILE_TIME_MS, deadlineMs - Date.now()),
    };
    const diff = (a: Side, b: Side): string => fileDiff(store, edit.path, a, b, allowance).join("\n") + "\n";
    patch += from && to && from.kind !== to.kind ? diff(from, undefined) + diff(undefined, to) : diff(from, to);
  }
  return patch;
}

function sideOf(entry: TreeEntry | undefined): Side {
  return entry?.kind === "file" || entry?.kind === "link" ? entry : undefined;
}

/** Git has no form for folders, and skips lines that come before the first diff. */
function folderNote(edit: Edit): string {
  const { path, from, to } = edit;
  if (from?.kind === "folder" && to?.kind === "folder") {
    return `Folder ${quote(path)} changed mode from ${from.mode.toString(8)} to ${to.mode.toString(8)}\n`;
  }
  const change = netChanges([edit]).find(({ empty }) => empty)?.change;
  return change ? `Empty folder ${quote(path)} ${change}\n` : "";
}

function renaming(from: string, to: string): string {
  return `diff --git ${quote(`a/${from}`)} ${quote(`b/${to}`)}\nrename from ${quote(from)}\nrename to ${quote(to)}\n`;
}

function fileDiff(store: SnapshotStore, path: string, from: Side, to: Side, allowance: Allowance): string[] {
  const [a, b] = [quote(`a/${path}`), quote(`b/${path}`)];
  const header = [`diff --git ${a} ${b}`, ...modeLines(from, to)];
  if (from?.kind === "file" && to?.kind === "file" && sameContent(from, to)) return header;

  const [oldName, newName] = [from ? a : "/dev/null", to ? b : "/dev/null"];
  for (const side of [from, to]) {
    const reason = side?.omitted ?? (side?.kind === "file" && side.size > allowance.bytes && "it is too large to show");
    if (reason) return [...header, `Files ${oldName} and ${newName} differ (${reason})`];
  }
  const [oldBytes, newBytes] = [bytesOf(store, path, from), bytesOf(store, path, to)];
  const [oldText, newText] = [decode(oldBytes, { keepUtf8Mark: true }), decode(newBytes, { keepUtf8Mark: true })];
  if (typeof oldText !== "string" || typeof newText !== "string") {
    const { isBinary, message } = [newText, oldText].find((text) => typeof text !== "string")!;
    const names = `${oldName} and ${newName}`;
    return [...header, isBinary ? `Binary files ${names} differ` : `Files ${names} differ (${message})`];
  }
  // The lines are shown in UTF-8, so without this a change of encoding could not be seen.
  const encodings = new Set([from && encodingOf(oldBytes), to && encodingOf(newBytes)].filter(Boolean));
  if (encodings.has("utf-16le") || encodings.has("utf-16be")) header.push(`encoding ${[...encodings].join(" to ")}`);
  if (oldText === newText) return header;
  const end = (name: string): string => name.includes(" ") ? "\t" : "";
  const hunks = hunksOf(oldText, newText, allowance.timeMs).map(formatHunk);
  return [...header, `--- ${oldName}${end(oldName)}`, `+++ ${newName}${end(newName)}`, ...hunks];
}

function modeLines(from: Side, to: Side): string[] {
  const [old, now] = [from, to].map((side) => side && (side.kind === "link" ? 0o120000 : 0o100000 | side.mode));
  if (!old) return [`new file mode ${now!.toString(8)}`];
  if (!now) return [`deleted file mode ${old.toString(8)}`];
  return old === now ? [] : [`old mode ${old.toString(8)}`, `new mode ${now.toString(8)}`];
}

function bytesOf(store: SnapshotStore, path: string, side: Side): Uint8Array {
  if (side?.kind !== "file") return new TextEncoder().encode(side?.target ?? "");
  const bytes = store.read(side);
  if (!bytes) throw new InputError(`Cannot show ${JSON.stringify(path)}: its stored copy is missing or damaged.`);
  return bytes;
}

function hunksOf(oldText: string, newText: string, timeout: number): StructuredPatchHunk[] {
  const shortest = oldText && newText && timeout > 0 &&
    structuredPatch("", "", oldText, newText, undefined, undefined, { context: 3, timeout });
  if (shortest) return shortest.hunks;
  const split = (text: string): string[] => text.match(/[^\n]*\n|[^\n]+/g) ?? [];
  const mark = (sign: string) => (line: string): string =>
    sign + (line.endsWith("\n") ? line.slice(0, -1) : `${line}\n\\ No newline at end of file`);
  const [removed, added] = [split(oldText).map(mark("-")), split(newText).map(mark("+"))];
  return [{ oldStart: 1, oldLines: removed.length, newStart: 1, newLines: added.length, lines: removed.concat(added) }];
}

function formatHunk({ oldStart, oldLines, newStart, newLines, lines }: StructuredPatchHunk): string {
  const range = (start: number, count: number): string =>
    count === 1 ? `${start}` : `${count === 0 ? start - 1 : start},${count}`;
  return `@@ -${range(oldStart, oldLines)} +${range(newStart, newLines)} @@\n${lines.join("\n")}`;
}

const ESCAPES: Record<string, string> = { '"': '\\"', "\\": "\\\\", "\n": "\\n", "\t": "\\t", "\r": "\\r" };

/** As git does with core.quotePath off. */
function quote(path: string): string {
  const octal = (character: string): string =>
    Array.from(new TextEncoder().encode(character), (byte) => `\\${byte.toString(8).padStart(3, "0")}`).join("");
  const escaped = path.replace(/["\\\p{Cc}]/gu, (character) => ESCAPES[character] ?? octal(character));
  return escaped === path ? path : `"${escaped}"`;
}
