/** Copies an agent from a folder or a repository to a staging folder, where it can be read and approved. */
import { basename, dirname, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { entriesOf, entryAt, realPath, targetAt } from "../../sandbox/paths.ts";
import type { Settings } from "../config/settings.ts";
import { InputError } from "../base/errors.ts";
import { DAY_MS } from "../base/time.ts";
import { copyCode, openCode, removeFolder } from "./code.ts";
import { checkOut, isGitUrl, plainUrl } from "./git.ts";
import { MANIFEST } from "./manifest.ts";
import { type Package, readPackage } from "./package.ts";

export interface AgentReference {
  /** As the user typed it. */
  given: string;
  ref?: string;
  cwd: string;
}

export function isSource({ given, ref, cwd }: AgentReference): boolean {
  return isGitUrl(given) || entryAt(join(folderOf(given, cwd), ref === undefined ? MANIFEST : "")) !== undefined;
}

/** Disposing of the result deletes the copy, unless approval has moved the copy away. */
export async function fetchAgent(
  { given, ref, cwd }: AgentReference,
  settings: Settings,
  signal: AbortSignal,
): Promise<Package & Disposable> {
  const staging = makeStaging(settings.home);
  try {
    let [from, shownAs] = [folderOf(given, cwd), basename(given) === MANIFEST ? dirname(given) : given];
    let [source, commit]: [string, string?] = [from];
    if (isGitUrl(given) || ref !== undefined) {
      const url = isGitUrl(given) ? given : pathToFileURL(from).href;
      [from, source, shownAs] = [join(staging, "clone"), plainUrl(url), plainUrl(url)];
      Deno.mkdirSync(from);
      commit = await checkOut({ url, ref }, from, settings.env, signal);
    }
    if (!targetAt(join(from, MANIFEST))) throw new InputError(`${shownAs} has no ${MANIFEST}, so it is not an agent.`);
    const code = join(staging, "code");
    const origin = { source, ref, commit, digest: copyCode(from, code, Deno.realPathSync(settings.home)) };
    return { ...readPackage(openCode(code, shownAs)), origin, code, [Symbol.dispose]: () => removeFolder(staging) };
  } catch (error) {
    removeFolder(staging);
    throw error;
  }
}

function folderOf(given: string, cwd: string): string {
  const path = resolve(cwd, basename(given) === MANIFEST ? dirname(given) : given);
  return realPath(path) ?? path;
}

/** Makes a staging folder, and removes old ones that a killed process left behind. */
function makeStaging(home: string): string {
  const root = join(home, "agents", ".staging");
  Deno.mkdirSync(root, { recursive: true, mode: 0o700 });
  for (const path of entriesOf(root).map(({ name }) => join(root, name))) {
    if (Date.now() - (entryAt(path)?.mtime?.getTime() ?? Infinity) > DAY_MS) removeFolder(path);
  }
  return Deno.makeTempDirSync({ dir: root });
}
