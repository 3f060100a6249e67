/** Changes one entry of config.yaml. Only that entry's lines are touched, so comments and layout stay as they were. */
import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { isMap, isScalar, isSeq, type Pair, type ParsedNode, parseDocument, stringify, type YAMLMap } from "yaml";
import { InputError } from "../base/errors.ts";
import { explainFileError, readTextIfPresent } from "../base/text_file.ts";
import { parseYaml, STYLE } from "./yaml.ts";

type YamlPair = Pair<ParsedNode, ParsedNode | null>;

/** Adds entries to a section that is a map. One whose value is undefined is removed. */
export function editConfig(home: string, section: string, entries: Record<string, unknown>): void {
  const path = join(home, "config.yaml");
  try {
    using lock = Deno.openSync(join(home, "config.lock"), { write: true, create: true, mode: 0o600 });
    lock.lockSync(true);
    let text = readTextIfPresent(path, "the settings in") ?? "";
    for (const [key, value] of Object.entries(entries)) text = editText(text, path, section, key, value);
    replaceFile(path, text);
  } catch (error) {
    throw error instanceof InputError ? error : new InputError(`Cannot write ${path}: ${explainFileError(error)}.`);
  }
}

function editText(text: string, path: string, section: string, key: string, value: unknown): string {
  const read = (source: string): Record<string, object> => ({ ...parseYaml(source, path).data as object });
  const wanted = read(text);
  wanted[section] = JSON.parse(JSON.stringify({ ...wanted[section], [key]: value }));
  for (const edit of [spliceLines, rewriteDocument]) {
    try {
      const edited = edit(text && text.replace(/\n?$/, "\n"), section, key, value);
      const data = read(edited);
      if (isDeepStrictEqual({ ...data, [section]: data[section] ?? {} }, wanted)) return edited;
    } catch {
      // The other method may suit this layout.
    }
  }
  throw new InputError(`Cannot change ${section}.${key} in ${path} without changing more. Edit the file by hand.`);
}

/** For the usual layout, with an entry to a line or more. */
function spliceLines(text: string, section: string, key: string, value: unknown): string {
  const lineStart = (offset: number): number => text.lastIndexOf("\n", offset) + 1;
  const lineEnd = (offset: number): number => text.indexOf("\n", offset - 1) + 1;
  const outer = findEntry(parseDocument(text).contents, section);
  if (!outer) return `${text}${text && "\n"}${stringify({ [section]: { [key]: value } }, STYLE)}`;
  if (value === undefined) {
    const entry = findEntry(outer.value, key)!;
    return text.slice(0, lineStart(entry.key.range[0])) + text.slice(lineEnd(endOf(entry)));
  }
  const first = isMap(outer.value) ? outer.value.items[0]?.key.range[0] : undefined;
  const indent = " ".repeat(first === undefined ? 2 : first - lineStart(first));
  const at = lineEnd(endOf(outer));
  return text.slice(0, at) + stringify({ [key]: value }, STYLE).replace(/^(?=.)/gm, indent) + text.slice(at);
}

/** For maps in braces. Comments survive this too, though spacing may not. */
function rewriteDocument(text: string, section: string, key: string, value: unknown): string {
  const document = parseDocument(text, STYLE);
  if (value === undefined) document.deleteIn([section, key]);
  else if (isMap(document.get(section))) document.setIn([section, key], document.createNode(value));
  else document.set(section, document.createNode({ [key]: value }));
  return document.toString(STYLE);
}

function findEntry(map: ParsedNode | null, key: string): YamlPair | undefined {
  return isMap(map)
    ? (map as YAMLMap.Parsed).items.find((item) => isScalar(item.key) && item.key.source === key)
    : undefined;
}

/** Where an entry's own text ends. The comments after it belong to what follows. */
function endOf({ key, value }: YamlPair): number {
  if (isMap(value) && !value.flow) return endOf(value.items.at(-1)!);
  if (isSeq(value) && !value.flow) return endOf({ key, value: value.items.at(-1) } as YamlPair);
  return !value || isScalar(value) && value.source === "" && value.type === "PLAIN" ? key.range[1] : value.range[1];
}

/** A reader never sees half a file, and a link to it, as from a folder of dotfiles, stays a link. */
function replaceFile(path: string, text: string): void {
  const target = existsSync(path) ? Deno.realPathSync(path) : path;
  const mode = statSync(target, { throwIfNoEntry: false })?.mode ?? 0o600;
  Deno.writeTextFileSync(`${target}.new`, text, { mode: mode & 0o777 });
  Deno.renameSync(`${target}.new`, target);
}
