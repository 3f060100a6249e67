/** Names that were almost right. macOS puts U+202F in the name of a screenshot, and a model types a plain space. */
import { basename, dirname, join, relative } from "node:path";
import { isWithin } from "../../base/paths.ts";
import { inspect, isSystemError } from "../../workspace/paths.ts";
import type { Workspace } from "../../workspace/workspace.ts";

/** Control characters, invisible ones, and every space but the plain one. */
export const UNSEEN_CHARACTER = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]|[^\P{Zs} ]/u;

/** `path` itself, unless nothing is there and exactly one path in the workspace looks the same. */
export async function findLookAlike(workspace: Workspace, path: string): Promise<string> {
  const real = await workspace.resolve(path, "read").catch(() => undefined);
  if (real === undefined || !isWithin(real, workspace.root)) return path;
  try {
    const found = inspect(real) ? undefined : lookAlikeOf(real);
    return found === undefined ? path : relative(workspace.root, found);
  } catch (error) {
    if (isSystemError(error)) return path;
    throw error;
  }
}

function lookAlikeOf(path: string): string | undefined {
  if (inspect(path)) return path;
  const folder = lookAlikeOf(dirname(path));
  // A link is not followed, so nothing outside the workspace is listed.
  if (folder === undefined || !inspect(folder)?.isDirectory) return undefined;
  if (inspect(join(folder, basename(path)))) return join(folder, basename(path));
  const wanted = looks(basename(path));
  const [only, another] = Array.from(Deno.readDirSync(folder)).filter(({ name }) => looks(name) === wanted);
  return only && !another ? join(folder, only.name) : undefined;
}

/** One spelling for all the names that look the same. */
function looks(name: string): string {
  return name.normalize("NFKC").replace(/\p{Default_Ignorable_Code_Point}/gu, "").replace(/\s/g, " ")
    .replace(/[\p{Pd}\u2212]/gu, "-").replace(/[\u2018\u2019\u02bc\u2032]/g, "'").replace(/[\u201c-\u201e]/g, '"');
}

/** A name in quotes, with an escape for each character that cannot be seen or that passes for another. */
export function spelt(name: string): string {
  const isDeceptive = (character: string): boolean =>
    UNSEEN_CHARACTER.test(character) || looks(character) !== character || /[\u0300-\u036f]/.test(character);
  const escaped = (character: string): string =>
    character.split("").map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`).join("");
  return JSON.stringify(name).replace(
    /[^ -~]/gu,
    (character) => isDeceptive(character) ? escaped(character) : character,
  );
}

/** The names most like the missing one, from the nearest folder that exists. */
export function suggest(root: string, real: string): string {
  if (!isWithin(real, root) || real === root) return "";
  const folder = dirname(real);
  if (!inspect(folder)?.isDirectory) return suggest(root, folder);
  const wanted = letterPairs(basename(real));
  const ranked = Array.from(Deno.readDirSync(folder), ({ name }) => {
    const pairs = letterPairs(name);
    return { name, likeness: pairs.intersection(wanted).size / pairs.union(wanted).size };
  }).sort((a, b) => b.likeness - a.likeness || a.name.localeCompare(b.name));
  const names = ranked.slice(0, 5).map(({ name }) => spelt(relative(root, join(folder, name))));
  return names.length > 0 ? ` The closest names are ${names.join(", ")}.` : "";
}

function letterPairs(name: string): Set<string> {
  const padded = ` ${name.toLowerCase()} `;
  return new Set(Array.from({ length: padded.length - 1 }, (_, at) => padded.slice(at, at + 2)));
}
