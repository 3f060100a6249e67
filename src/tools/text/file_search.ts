import { basename, join, relative, resolve } from "node:path";
import picomatch from "picomatch";
import { decode } from "../../base/decode.ts";
import { DeniedError, messageOf, ToolError } from "../../base/errors.ts";
import { withoutLastNewline } from "../../base/text.ts";
import { findLookAlike } from "../files/names.ts";
import type { ToolContext } from "../tool.ts";
import { enter, type IgnoreRules, isIgnored, rulesAt } from "./gitignore.ts";
import type { Pattern } from "./linear_pattern.ts";
import { compilePattern, parsePattern, runPattern, TOO_COSTLY } from "./patterns.ts";

const MAX_MATCHES = 200;
const MAX_NOTES = 10;
const MAX_FILE_MB = 20;
const EXCERPT_CHARS = 300;
/** Other people's files, which would crowd out the user's. They are searched when `path` names them. */
const SKIPPED_FOLDERS = new Set([".git", "node_modules", ".venv", "__pycache__"]);

interface SearchArgs {
  pattern: string;
  path?: string;
  glob?: string;
  context?: number;
}

interface FoundFile {
  /** As the caller would write it. */
  path: string;
  real: string;
  size: number;
}

export async function search({ pattern, path, glob, context = 0 }: SearchArgs, call: ToolContext): Promise<string> {
  const start = await findLookAlike(call.workspace, path || ".");
  const compiled = await compilePattern(searchPattern(pattern));
  const deadline = performance.now() + call.timeoutMs;
  const groups: string[] = [];
  const notes: string[] = [];
  let [matches, files] = [0, 0];
  for await (const file of filesAt(start, globFilter(glob, resolve(call.workspace.root, start), call), call)) {
    files++;
    if (performance.now() > deadline) {
      notes.push("[Stopped at the time limit. Narrow the path]");
      break;
    }
    if (file.size > MAX_FILE_MB * 1e6) {
      if (notes.length < MAX_NOTES) notes.push(`[Skipped ${file.path}: larger than ${MAX_FILE_MB} MB]`);
      continue;
    }
    // A file that is unreadable or gone counts as empty.
    const text = decode(await Deno.readFile(file.real).catch(() => new Uint8Array()));
    if (typeof text !== "string") {
      const isWorthSaying = !text.isBinary || file.path === start;
      if (isWorthSaying && notes.length < MAX_NOTES) notes.push(`[Skipped ${file.path}: ${text.message}]`);
      continue;
    }
    const lines = text === "" ? [] : withoutLastNewline(text).split(/\r?\n/);
    const found = runPattern(() => matchingLines(lines, compiled));
    groups.push(...withContext(file.path, lines, new Map(found.slice(0, MAX_MATCHES - matches)), context));
    matches += found.length;
    if (matches > MAX_MATCHES) {
      notes.push(`[Stopped after ${MAX_MATCHES} matches. Narrow the pattern or the path]`);
      break;
    }
  }
  if (glob && files === 0) notes.push(`[No file that is searched fits the glob ${glob}]`);
  return [groups.join(context > 0 ? "\n--\n" : "\n") || "No matches.", ...notes].join("\n");
}

/** Case matters only if the pattern has a capital. What is no regular expression, like `total(`, is plain text. */
function searchPattern(pattern: string): RegExp {
  const flags = /\p{Lu}/u.test(pattern.replace(/\\./g, "")) ? "" : "i";
  try {
    return parsePattern(pattern, flags);
  } catch {
    return parsePattern(pattern.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"), flags);
  }
}

/** A glob without a slash is for the file's name. One with a slash may start at the workspace or at `start`. */
function globFilter(glob: string | undefined, start: string, { workspace }: ToolContext): (path: string) => boolean {
  if (!glob) return () => true;
  const isNegated = /^!(?!\()/.test(glob);
  const fits = runPattern(() => picomatch(glob.slice(isNegated ? 1 : 0), { dot: true }));
  return (path) =>
    isNegated !== [basename(path), relative(workspace.root, path), relative(start, path)].some((name) => fits(name));
}

async function* filesAt(
  start: string,
  isWanted: (path: string) => boolean,
  { workspace, signal }: ToolContext,
): AsyncGenerator<FoundFile> {
  const seen = new Set<string>();
  // Links wait until the end, so that a file is reported under its own name if it has one here.
  const queue: [string, IgnoreRules?][] = [[start]];
  async function* visit(path: string, outer?: IgnoreRules, isLink = false): AsyncGenerator<FoundFile> {
    signal.throwIfAborted();
    const whole = resolve(workspace.root, path);
    try {
      const real = await workspace.resolve(path, "read");
      const info = await Deno.stat(real);
      // Only now is it known whether a link leads to a file, which must fit the glob.
      if (seen.has(real) || isLink && info.isFile && !runPattern(() => isWanted(whole))) return;
      seen.add(real);
      if (info.isFile) yield { path: relative(workspace.root, whole), real, size: info.size };
      if (!info.isDirectory) return;
      const entries = await Array.fromAsync(Deno.readDir(real));
      // Globs and ignore rules become regular expressions, so they run under the watchdog too.
      const { rules, kept } = runPattern(() => {
        const rules = outer ? enter(outer, whole) : rulesAt(workspace.root, whole);
        const kept = entries.filter(({ name, isDirectory, isFile }) =>
          !SKIPPED_FOLDERS.has(name) && !isIgnored(rules, join(whole, name), isDirectory) &&
          (!isFile || isWanted(join(whole, name)))
        );
        return { rules, kept };
      });
      for (const { name, isSymlink } of kept.sort((a, b) => a.name < b.name ? -1 : 1)) {
        if (isSymlink) queue.push([join(path, name), rules]);
        else yield* visit(join(path, name), rules);
      }
    } catch (error) {
      signal.throwIfAborted();
      const isTooCostly = error instanceof ToolError && error.message === TOO_COSTLY;
      if (isTooCostly) throw new ToolError(`The glob, or a .gitignore above "${path}", is too costly to match.`);
      // What is forbidden or unreadable below the start is passed over.
      if (path !== start) return;
      if (error instanceof DeniedError) throw error;
      const reason = error instanceof Deno.errors.NotFound ? "no such file or folder" : messageOf(error);
      throw new ToolError(`Cannot search "${start}": ${reason}`);
    }
  }
  for (const [path, rules] of queue) yield* visit(path, rules, rules !== undefined);
}

/** The index of each line that matches, and the column. */
function matchingLines(lines: string[], pattern: Pattern): [number, number][] {
  const found: [number, number][] = [];
  for (let index = 0; index < lines.length && found.length <= MAX_MATCHES; index++) {
    const column = pattern.search(lines[index]!);
    if (column >= 0) found.push([index, column]);
  }
  return found;
}

/** Groups of neighbouring lines. As in grep, a match is `path:line:text` and a line beside it is `path-line-text`. */
function withContext(path: string, lines: string[], columns: Map<number, number>, context: number): string[] {
  const groups: string[][] = [];
  let last = -Infinity;
  for (const match of columns.keys()) {
    const end = Math.min(match + context, lines.length - 1);
    for (let index = Math.max(match - context, last + 1, 0); index <= end; last = index++) {
      if (index > last + 1) groups.push([]);
      const mark = columns.has(index) ? ":" : "-";
      groups.at(-1)!.push([path, index + 1, excerpt(lines[index]!, columns.get(index) ?? 0)].join(mark));
    }
  }
  return groups.map((group) => group.join("\n"));
}

/** Cuts between words where it can: half a secret would get past the redactor. */
function excerpt(line: string, column: number): string {
  if (line.length <= EXCERPT_CHARS) return line;
  let start = Math.max(0, column - EXCERPT_CHARS / 3);
  let end = start + EXCERPT_CHARS;
  const inWord = (index: number): boolean => /[^\s"',;<>]/.test(line[index] ?? " ");
  for (let spare = EXCERPT_CHARS; spare > 0 && inWord(start - 1); spare--) start--;
  for (let spare = EXCERPT_CHARS; spare > 0 && inWord(end); spare--) end++;
  return `${start > 0 ? "…" : ""}${line.slice(start, end).toWellFormed()}${end < line.length ? "…" : ""}`;
}
