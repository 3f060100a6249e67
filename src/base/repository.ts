import { dirname, join } from "node:path";

/** The nearest folder at or above this one that is the top of a git work tree. */
export function repositoryOf(folder: string): string | undefined {
  if (hasGit(folder)) return folder;
  return dirname(folder) === folder ? undefined : repositoryOf(dirname(folder));
}

export function hasGit(folder: string): boolean {
  try {
    return Boolean(Deno.lstatSync(join(folder, ".git")));
  } catch {
    return false;
  }
}
