/** Slips in an edit that can be seen from the file alone, whatever the task was. */
import { join } from "node:path";
import { decode } from "../base/decode.ts";
import { parseJson } from "../base/json.ts";
import type { FileChange } from "../protocol/events.ts";
import { hasMask } from "../secrets/redact.ts";
import { inspect } from "../workspace/paths.ts";

const MAX_BYTES = 2 ** 20;
const SETTINGS = /\.(ini|cfg|conf|toml|env|properties)$/i;
export const SOURCE_FILE = /\.(py|[cm]?[jt]sx?|sh|rb|pl|php|go|rs|java|c|h|cpp)$/i;

/** `before` and `after` are the folder and its copy. */
export function damageIn(
  files: FileChange[],
  { before, after, task }: { before: string; after: string; task: string },
): string | undefined {
  for (const { path } of files.filter(({ change }) => change === "modified")) {
    const [old, now] = [textOf(join(before, path)), textOf(join(after, path))];
    const damage = old !== undefined && now !== undefined && damageOf(path, old, now, task);
    if (damage) return `In ${path}, it ${damage}.`;
  }
}

function damageOf(path: string, old: string, now: string, task: string): string | undefined {
  if (path.endsWith(".json") && parseJson(old) !== undefined && parseJson(now) === undefined) return "broke the JSON";
  if (hasMask(now) && !hasMask(old)) return "put a placeholder where a secret was";
  const [oldLines, newLines] = [linesOf(old), linesOf(now)];
  if (SOURCE_FILE.test(path)) {
    const asserts = (lines: string[]): number =>
      lines.filter((line) => /^(self\.)?assert(?! True\b)/.test(line)).length;
    return asserts(newLines) < asserts(oldLines) ? "removed an assertion" : undefined;
  }
  if (SETTINGS.test(path)) {
    const twice = repeated(settingsOf(oldLines), settingsOf(newLines)).find((key) =>
      !task.includes(`${key.split(" ").at(-1)}=`)
    );
    return twice && `set ${twice} twice`;
  }
  // The file grew by nothing but copies of its own lines.
  const copies = repeated(oldLines, newLines).filter((line) => /\p{L}/u.test(line) && !task.includes(line));
  const growth = newLines.length - oldLines.length;
  return growth > 0 && copies.length >= growth ? `repeated the line "${copies[0]}"` : undefined;
}

/** Each further occurrence of something that was there before. */
function repeated(before: string[], after: string[]): string[] {
  const had = Map.groupBy(before, (item) => item);
  return [...Map.groupBy(after, (item) => item)].flatMap(([item, all]) => all.slice(had.get(item)?.length ?? Infinity));
}

/** Such as "[server] port". A TOML table in double brackets is meant to repeat, so its keys are left out. */
function settingsOf(lines: string[]): string[] {
  let section = "";
  return lines.flatMap((line) => {
    if (line.startsWith("[")) section = line;
    if (section.startsWith("[[")) return [];
    const key = /^([\w.-]+)\s*[=:]/.exec(line)?.[1];
    return line === section ? line : key ? `${section} ${key}`.trim() : [];
  });
}

function linesOf(text: string): string[] {
  return text.split("\n").map((line) => line.trim()).filter(Boolean);
}

/** A link is not followed, since the program may have pointed it anywhere. */
function textOf(path: string): string | undefined {
  const info = inspect(path);
  const text = info?.isFile && info.size <= MAX_BYTES ? decode(Deno.readFileSync(path)) : undefined;
  return typeof text === "string" ? text : undefined;
}
