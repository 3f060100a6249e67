import { isAbsolute, join, resolve } from "node:path";

export { isWithin } from "../src/protocol/paths.ts";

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
