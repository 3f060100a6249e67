/** Installed packages outlive their run, so that a follow-up need not install them again. */
import { join } from "node:path";
import { entryAt } from "../../sandbox/paths.ts";
import { foldRun, type RunView } from "../protocol/run_view.ts";
import { scratchFolder } from "./folders.ts";
import type { Service } from "./run.ts";

const PACKAGES = "packages";

/** Gives a follow-up the packages of the last run before it that had any. Hard links make that quick and small. */
export async function inheritPackages({ settings: { home }, store }: Service, view: RunView): Promise<void> {
  const packagesOf = (run: RunView): string => join(scratchFolder(home, run), PACKAGES);
  if (view.request.after === undefined || entryAt(packagesOf(view))) return;
  for (let id: string | undefined = view.request.after; id !== undefined;) {
    const entries = await store.journal.read(id);
    if (entries.length === 0) return;
    const earlier = foldRun(entries);
    if (holdsFile(packagesOf(earlier))) {
      // It appears whole, so that a crash cannot leave half of a package.
      const draft = `${packagesOf(view)}-${crypto.randomUUID()}`;
      await linkTree(packagesOf(earlier), draft);
      return await Deno.rename(draft, packagesOf(view));
    }
    id = earlier.request.after;
  }
}

/** What can go once a run is done: its scratch folder, apart from any packages. */
export function spentScratch(home: string, view: RunView): string[] {
  const scratch = scratchFolder(home, view);
  if (!holdsFile(join(scratch, PACKAGES))) return [scratch];
  return [...Deno.readDirSync(scratch)].filter(({ name }) => name !== PACKAGES).map(({ name }) => join(scratch, name));
}

function holdsFile(folder: string): boolean {
  if (!entryAt(folder)?.isDirectory) return false;
  return Deno.readDirSync(folder).some(({ name, isFile }) => isFile || holdsFile(join(folder, name)));
}

/** A symbolic link is copied as a link, and never followed. */
async function linkTree(from: string, to: string): Promise<void> {
  await Deno.mkdir(to, { recursive: true, mode: 0o700 });
  for await (const { name, isDirectory, isSymlink, isFile } of Deno.readDir(from)) {
    const [source, target] = [join(from, name), join(to, name)];
    if (isDirectory) await linkTree(source, target);
    else if (isSymlink) Deno.symlinkSync(Deno.readLinkSync(source), target);
    else if (isFile) Deno.linkSync(source, target);
  }
}
