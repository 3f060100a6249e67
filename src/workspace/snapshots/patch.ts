import { structuredPatch, type StructuredPatchHunk } from "diff";
import { InputError } from "../../protocol/errors.ts";
import { pacer } from "../../protocol/wait.ts";
import type { Edit } from "./compare.ts";
import { type Entry, type FileEntry, type LinkEntry, sameContent, sameState } from "./entry.ts";
import { netChanges, type NetEdit } from "./history.ts";
import { movesIn } from "./moves.ts";
import type { Store } from "./store.ts";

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
export async function formatPatch(store: Store, history: NetEdit[]): Promise<string> {
  const pause = pacer();
  const deadlineMs = Date.now() + TOTAL_TIME_MS;
  const moves = [...movesIn(history)];
  const moved = new Set(moves.flat());
  let patch = history.map(folderNote).join("") + moves.map(([to, from]) => renaming(from, to)).join("");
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

function sideOf(entry: Entry | undefined): Side {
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

function fileDiff(store: Store, path: string, from: Side, to: Side, allowance: Allowance): string[] {
  const [a, b] = [quote(`a/${path}`), quote(`b/${path}`)];
  const header = [`diff --git ${a} ${b}`, ...modeLines(from, to)];
  if (from?.kind === "file" && to?.kind === "file" && sameContent(from, to)) return header;

  const [oldName, newName] = [from ? a : "/dev/null", to ? b : "/dev/null"];
  for (const side of [from, to]) {
    const reason = side?.omitted ?? (side?.kind === "file" && side.size > allowance.bytes && "it is too large to show");
    if (reason) return [...header, `Files ${oldName} and ${newName} differ (${reason})`];
  }
  const [oldText, newText] = [textOf(store, path, from), textOf(store, path, to)];
  if (oldText === undefined || newText === undefined) {
    return [...header, `Binary files ${oldName} and ${newName} differ`];
  }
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

/** Undefined for a binary file. */
function textOf(store: Store, path: string, side: Side): string | undefined {
  if (side?.kind !== "file") return side?.target ?? "";
  const bytes = store.read(side.hash!);
  if (!bytes) throw new InputError(`Cannot show ${JSON.stringify(path)}: its stored copy is missing or damaged.`);
  try {
    return bytes.includes(0) ? undefined : new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    return undefined;
  }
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
