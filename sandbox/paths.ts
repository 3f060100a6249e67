import { dirname, isAbsolute, join, relative, resolve } from "node:path";

export { isWithin } from "../src/base/paths.ts";

const MAX_LINKS = 40;

function attempt<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}

// Each of these treats what cannot be reached as absent.
export const realPath = (path: string): string | undefined => attempt(() => Deno.realPathSync(path));
export const entryAt = (path: string): Deno.FileInfo | undefined => attempt(() => Deno.lstatSync(path));
export const targetAt = (path: string): Deno.FileInfo | undefined => attempt(() => Deno.statSync(path));
export const entriesOf = (folder: string): Deno.DirEntry[] => attempt(() => [...Deno.readDirSync(folder)]) ?? [];

/** The text of a small regular file. Anything else, such as a pipe that would block, counts as empty. */
export function smallText(path: string): string {
  const file = targetAt(path);
  return (file?.isFile && file.size < 1_000_000 && attempt(() => Deno.readTextFileSync(path))) || "";
}

/** The absolute folders on PATH. */
export function searchPath(hostEnv: Record<string, string>): string[] {
  const folders = (hostEnv.PATH ?? "/usr/local/bin:/usr/bin:/bin").split(":").filter((folder) => isAbsolute(folder));
  return [...new Set(folders.map((folder) => resolve(folder)))];
}

export function findProgram(name: string, folders: string[]): string | undefined {
  return folders.map((folder) => join(folder, name)).find((path) => {
    const file = targetAt(path);
    return file?.isFile && (file.mode! & 0o111) !== 0;
  });
}

/** Each link on the way to `path`, then the place that it leads to, which need not exist. */
export function linksAndTarget(path: string, linksLeft = MAX_LINKS): string[] {
  if (realPath(path) === path) return [path];
  let reached = "/";
  for (const name of path.split("/")) {
    const entry = entryAt(reached = join(reached, name));
    if (!entry) break;
    if (!entry.isSymlink) continue;
    const next = resolve(dirname(reached), Deno.readLinkSync(reached), relative(reached, path));
    return [reached, ...linksLeft > 0 ? linksAndTarget(next, linksLeft - 1) : []];
  }
  return [path];
}
