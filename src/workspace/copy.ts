/** A throw-away copy of a small workspace, and what a program changed in it. */
import { createHash } from "node:crypto";
import { join } from "node:path";
import { ToolError } from "../base/errors.ts";
import type { FileChange } from "../protocol/events.ts";
import { canonical } from "../base/text.ts";
import { isSystemError, systemReason } from "./paths.ts";

const MAX_ENTRIES = 2000;
const MAX_MB = 50;
const LEFT_OUT = new Set([".git", "__pycache__"]);

export interface Changes {
  files: FileChange[];
  /** Those of `files` that were written again as they were. */
  rewritten: string[];
  /** Those that it left with nothing in them. */
  empty: string[];
  /** Equal where the same files were left with the same content. */
  digest: string;
}

export function canCopy(root: string, home: string): boolean {
  try {
    list(root, home);
    return true;
  } catch (error) {
    if (error instanceof ToolError) return false;
    throw error;
  }
}

/** Copies `root` without agentcore's `home`. The function that it returns tells how the copy has changed since. */
export function copyWorkspace(root: string, home: string, copy: string): () => Changes {
  explaining(() => {
    Deno.mkdirSync(copy, { recursive: true, mode: 0o700 });
    for (const [path, info] of list(root, home)) {
      const [from, to] = [join(root, path), join(copy, path)];
      if (info.isDirectory) Deno.mkdirSync(to);
      else if (info.isSymlink) Deno.symlinkSync(Deno.readLinkSync(from), to);
      else if (info.isFile) Deno.copyFileSync(from, to);
      // Tasks ask about a file's age.
      if (info.isFile && info.mtime) Deno.utimeSync(to, info.mtime, info.mtime);
    }
  });
  const before = contentsOf(copy);
  return () => {
    const after = contentsOf(copy);
    const files = [...new Set([...before.keys(), ...after.keys()])].sort()
      .filter((path) => before.get(path)?.exact !== after.get(path)?.exact)
      .map((path): FileChange => ({
        path,
        change: !before.has(path) ? "added" : after.has(path) ? "modified" : "deleted",
      }));
    const paths = files.map(({ path }) => path);
    const rewritten = paths.filter((path) => before.get(path)?.content === after.get(path)?.content);
    const empty = paths.filter((path) => after.get(path)?.isEmpty);
    return {
      files,
      rewritten,
      empty,
      digest: hash(JSON.stringify(files.map(({ path }) => [path, after.get(path)?.loose]))),
    };
  };
}

/** Parents come before their entries. */
function list(root: string, home?: string): Map<string, Deno.FileInfo> {
  const entries = new Map<string, Deno.FileInfo>();
  let bytes = 0;
  function visit(folder: string): void {
    for (const { name } of Deno.readDirSync(join(root, folder))) {
      const path = join(folder, name);
      if (LEFT_OUT.has(name) || join(root, path) === home) continue;
      const info = Deno.lstatSync(join(root, path));
      entries.set(path, info);
      if (entries.size > MAX_ENTRIES || (bytes += info.size) > MAX_MB * 2 ** 20) {
        throw new ToolError(
          `The folder is too large to try code on a copy: over ${MAX_ENTRIES} files or ${MAX_MB} MB.`,
        );
      }
      if (info.isDirectory) visit(path);
    }
  }
  explaining(() => visit(""));
  return entries;
}

/** `exact` also differs for a file that was written again as it was. A folder's path ends in a slash. */
function contentsOf(root: string): Map<string, { exact: string; content: string; loose: string; isEmpty?: boolean }> {
  return new Map([...list(root)].map(([path, { isDirectory, isFile, isSymlink, mode, mtime }]) => {
    if (isDirectory) return [`${path}/`, { exact: "folder", content: "folder", loose: "folder" }];
    const full = join(root, path);
    // Latin-1 keeps every byte apart, whatever the file is.
    const text = explaining(() =>
      isFile ? new TextDecoder("latin1").decode(Deno.readFileSync(full)) : isSymlink ? Deno.readLinkSync(full) : ""
    );
    const content = hash(`${mode} ${text}`);
    return [path, {
      exact: `${mtime?.getTime()} ${content}`,
      content,
      loose: hash(`${mode} ${canonical(text)}`),
      isEmpty: !text.trim(),
    }];
  }));
}

function hash(text: string): string {
  return createHash("sha256").update(text).digest("base64url").slice(0, 16);
}

function explaining<T>(work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw isSystemError(error)
      ? new ToolError(`Cannot try code on a copy of the folder: ${systemReason(error)}.`)
      : error;
  }
}
