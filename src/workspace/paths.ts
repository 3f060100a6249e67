import { dirname, isAbsolute, join, sep } from "node:path";
import { ToolError } from "../base/errors.ts";

const MAX_LINKS = 40;

/** One spelling for all the names that macOS takes for the same: any case, any accent form, invisible marks. */
export function foldName(name: string): string {
  return name.normalize("NFD").replace(/\p{Default_Ignorable_Code_Point}/gu, "").toUpperCase().toLowerCase();
}

/** Whether a failure means that nothing is at the path. */
export function isMissing(error: unknown): boolean {
  return error instanceof Deno.errors.NotFound || error instanceof Deno.errors.NotADirectory;
}

export function unlessMissing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (!isMissing(error)) throw error;
  }
}

/** What is at `path`, without following a link there. */
export function inspect(path: string): Deno.FileInfo | undefined {
  return unlessMissing(() => Deno.lstatSync(path));
}

/** Where `path` leads from the real folder `from`. Unlike `realpath`, it also answers for what does not exist yet. */
export function followLinks(from: string, path: string): string {
  const ahead = path.split(sep).reverse();
  let here = isAbsolute(path) ? sep : from;
  let links = 0;
  for (let name = ahead.pop(); name !== undefined; name = ahead.pop()) {
    here = join(here, name);
    try {
      if (!Deno.lstatSync(here).isSymlink) {
        here = Deno.realPathSync(here); // The spelling on disk, where case does not matter.
        continue;
      }
    } catch {
      continue; // What cannot be looked at cannot be passed through either, and using it will say why.
    }
    if (++links > MAX_LINKS) throw new ToolError(`Cannot follow ${JSON.stringify(path)}: its links form a loop.`);
    const target = Deno.readLinkSync(here);
    here = isAbsolute(target) ? sep : dirname(here);
    ahead.push(...target.split(sep).reverse());
  }
  return here;
}

export function isSystemError(error: unknown): error is Error {
  return error instanceof Error && error.message.includes("(os error ");
}

/** The system's words for a failure, such as "permission denied", without the call and its absolute paths. */
export function systemReason(error: Error): string {
  return error.message.replace(/ \(os error .*/s, "").toLowerCase();
}
