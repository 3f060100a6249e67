/** An agent's files. We approve and run a copy, so that they cannot change after the approval. */
import { createHash } from "node:crypto";
import { join } from "node:path";
import { entryAt, isWithin, realPath, targetAt } from "../../sandbox/paths.ts";
import { decodeText, explainFileError } from "../base/text_file.ts";
import { InputError } from "../base/errors.ts";

const MAX_ENTRIES = 20_000;
const MAX_MB = 200;

/**
 * These are not copied. History, caches and installed packages are not part of the agent, and .env holds its author's
 * keys.
 */
const LEFT_OUT = /^(\.git|\.env|\.DS_Store|node_modules|__pycache__|\.(mypy|ruff|pytest)_cache)$/;

export interface Code {
  has(file: string): boolean;
  read(file: string): string | undefined;
  /** The file's name in errors. */
  show(file: string): string;
}

/**
 * Links that lead out of `folder` are not followed, because an error message could then quote one of the user's files.
 */
export function openCode(folder: string, shownAs: string): Code {
  const root = Deno.realPathSync(folder);
  const show = (file: string): string => `${shownAs.replace(/\/+$/, "")}/${file}`;
  const has = (file: string): boolean => {
    const path = realPath(join(root, file));
    return path !== undefined && isWithin(path, root) && targetAt(path)?.isFile === true;
  };
  const read = (file: string): string | undefined =>
    has(file) ? decodeText(Deno.readFileSync(join(root, file)), show(file)) : undefined;
  return { has, read, show };
}

/** Copies an agent, without agentcore's `home`, and returns a digest of the copy. */
export function copyCode(from: string, to: string, home: string): string {
  const digest = createHash("sha256");
  let [entries, bytes] = [0, 0];

  function copy(path: string): void {
    const [source, target] = [join(from, path), join(to, path)];
    const { isDirectory, isFile, isSymlink, mode, size } = Deno.lstatSync(source);
    if (path && isDirectory && (source === home || entryAt(join(source, "pyvenv.cfg")))) return;
    if (++entries > MAX_ENTRIES || (bytes += size) > MAX_MB * 2 ** 20) {
      throw new InputError(`The agent is larger than the limit of ${MAX_ENTRIES} files or ${MAX_MB} MB.`);
    }
    if (isDirectory) {
      Deno.mkdirSync(target);
      digest.update(JSON.stringify([path]));
      const names = [...Deno.readDirSync(source)].map(({ name }) => name).filter((name) => !LEFT_OUT.test(name));
      for (const name of names.sort()) copy(join(path, name));
    } else if (isSymlink) {
      const link = Deno.readLinkSync(source);
      Deno.symlinkSync(link, target);
      digest.update(JSON.stringify([path, link]));
    } else if (isFile) {
      const [content, permissions] = [Deno.readFileSync(source), mode! & 0o100 ? 0o755 : 0o644];
      Deno.writeFileSync(target, content, { mode: permissions });
      digest.update(JSON.stringify([path, permissions, content.length])).update(content);
    }
  }

  try {
    copy("");
  } catch (error) {
    if (error instanceof InputError) throw error;
    throw new InputError(`Cannot copy the agent: ${explainFileError(error)}.`, { cause: error });
  }
  return digest.digest("hex");
}

/** Removes a folder, even if the agent has made parts of it unreadable. */
export function removeFolder(path: string): void {
  const entry = entryAt(path);
  if (!entry) return;
  if (entry.isDirectory) {
    Deno.chmodSync(path, 0o700);
    for (const { name, isDirectory } of Deno.readDirSync(path)) if (isDirectory) removeFolder(join(path, name));
  }
  Deno.removeSync(path, { recursive: true });
}
