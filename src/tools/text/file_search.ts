import { join, relative, resolve } from "node:path";
import { DeniedError, messageOf, ToolError } from "../../protocol/errors.ts";
import type { ToolContext } from "../tool.ts";
import { compilePattern, parsePattern, type Pattern, runPattern } from "./patterns.ts";

const MAX_MATCHES = 200;
const MAX_FILE_MB = 20;
const EXCERPT_CHARS = 300;
/** Other people's files, which would crowd out the user's. They are searched when `path` names them. */
const SKIPPED_FOLDERS = new Set([".git", "node_modules", ".venv", "__pycache__"]);

interface Found {
  /** As the caller would write it. */
  path: string;
  real: string;
  size: number;
}

export async function search(pattern: string, path: string, context: ToolContext): Promise<string> {
  const compiled = await compilePattern(searchPattern(pattern));
  const deadline = performance.now() + context.timeoutMs;
  const lines: string[] = [];
  const notes: string[] = [];
  for await (const file of filesAt(path, context)) {
    if (performance.now() > deadline) {
      notes.push("[Stopped at the time limit. Narrow the path]");
      break;
    }
    if (file.size > MAX_FILE_MB * 1e6) {
      if (notes.length < 10) notes.push(`[Skipped ${file.path}: larger than ${MAX_FILE_MB} MB]`);
      continue;
    }
    const text = await readText(file.real);
    if (text) lines.push(...runPattern(() => matchingLines(file.path, text, compiled)));
    if (lines.length > MAX_MATCHES) {
      notes.push(`[Stopped after ${MAX_MATCHES} matches. Narrow the pattern or the path]`);
      break;
    }
  }
  return [...(lines.length ? lines.slice(0, MAX_MATCHES) : ["No matches."]), ...notes].join("\n");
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

async function* filesAt(start: string, { workspace, signal }: ToolContext): AsyncGenerator<Found> {
  const seen = new Set<string>();
  // Links wait until the end, so that a file is reported under its own name if it has one here.
  const queue = [start];
  async function* visit(path: string): AsyncGenerator<Found> {
    signal.throwIfAborted();
    try {
      const real = await workspace.resolve(path, "read");
      if (seen.has(real)) return;
      seen.add(real);
      const info = await Deno.stat(real);
      if (info.isFile) yield { path: relative(workspace.root, resolve(workspace.root, path)), real, size: info.size };
      if (!info.isDirectory) return;
      const entries = await Array.fromAsync(Deno.readDir(real));
      for (const entry of entries.sort((a, b) => a.name < b.name ? -1 : 1)) {
        if (SKIPPED_FOLDERS.has(entry.name)) continue;
        if (entry.isSymlink) queue.push(join(path, entry.name));
        else yield* visit(join(path, entry.name));
      }
    } catch (error) {
      signal.throwIfAborted();
      // What is forbidden or unreadable below the start is passed over.
      if (path !== start) return;
      if (error instanceof DeniedError) throw error;
      const reason = error instanceof Deno.errors.NotFound ? "no such file or folder" : messageOf(error);
      throw new ToolError(`Cannot search "${start}": ${reason}`);
    }
  }
  for (const path of queue) yield* visit(path);
}

/** Undefined for a file that is binary, unreadable or gone. */
async function readText(path: string): Promise<string | undefined> {
  const bytes = await Deno.readFile(path).catch(() => undefined);
  if (!bytes) return undefined;
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return new TextDecoder("utf-16le").decode(bytes);
  return bytes.subarray(0, 8192).includes(0) ? undefined : new TextDecoder().decode(bytes);
}

function matchingLines(path: string, text: string, pattern: Pattern): string[] {
  const found: string[] = [];
  for (let start = 0, number = 1; start < text.length && found.length <= MAX_MATCHES; number++) {
    const newline = text.indexOf("\n", start);
    const end = newline < 0 ? text.length : newline;
    const line = text.slice(start, text[end - 1] === "\r" ? end - 1 : end);
    const column = pattern.search(line);
    if (column >= 0) found.push(`${path}:${number}:${excerpt(line, column)}`);
    start = end + 1;
  }
  return found;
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
