/** The one reader of YAML and JSON, for settings, projects and plans. */

import { Buffer } from "node:buffer";
import { isAlias, isScalar, isSeq, type ParsedNode, stringify, type YAMLMap } from "yaml";
import { InputError } from "../protocol/errors.ts";
import { type Input, isMap, type Path, quote, valueAt } from "./input.ts";
import { locateInJson, parsePlainJson } from "./json.ts";
import { checkSize, lineAt } from "./text_file.ts";
import { type Fail, MAX_DEPTH, parseSyntax, QUOTE_IT, TOO_DEEP } from "./yaml_syntax.ts";

/** Where an entry of a map or a list was written, and how. */
interface Origin {
  offset: number;
  spelling?: string;
}

const MAX_ALIAS_VALUES = 200_000;
const MAX_ALIAS_CHARS = 5_000_000;

/** `name` is the file's name in errors. */
export function parseYaml(source: string, name: string): Input {
  checkSize(Buffer.byteLength(source), name);
  const text = source.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n");
  const data = parsePlainJson(text, MAX_DEPTH);
  if (data === undefined) return parseWithOrigins(text, name);
  return { data, where: (path) => `${name}:${lineAt(text, locateInJson(text, path))}`, spelling: () => undefined };
}

export function formatYaml(data: unknown): string {
  return stringify(data, { lineWidth: 0, aliasDuplicateObjects: false, compat: "yaml-1.1" });
}

function parseWithOrigins(text: string, name: string): Input {
  const fail: Fail = (offset, problem) => {
    throw new InputError(`${name}:${lineAt(text, offset)}: ${problem}`);
  };
  const root = parseSyntax(text, fail);
  const builder = new DataBuilder(fail);
  const data = builder.build(root, 1);
  const originOf = (path: Path): Origin | undefined =>
    builder.origins.get(valueAt(data, path.slice(0, -1)) as object)?.get(path.at(-1)!);
  return {
    data,
    spelling: (path) => originOf(path)?.spelling,
    where(path) {
      // What is missing is reported at the nearest thing that is there.
      const origin = path.map((_, index) => originOf(path.slice(0, index + 1))).findLast(Boolean);
      return `${name}:${lineAt(text, origin?.offset ?? root?.range[0] ?? 0)}`;
    },
  };
}

/** Turns the tree into plain data, noting origins and counting what aliases add. */
class DataBuilder {
  readonly origins = new WeakMap<object, Map<PropertyKey, Origin>>();
  readonly #anchors = new Map<string, ParsedNode>();
  readonly #fail: Fail;
  /** The offset of the outermost alias being expanded. */
  #alias?: number;
  #aliasValues = 0;
  #aliasChars = 0;

  constructor(fail: Fail) {
    this.#fail = fail;
  }

  build(node: ParsedNode | null, depth: number): unknown {
    if (node === null) return null;
    if (isAlias(node)) return this.#expand(node.source, node.range[0], depth);
    // YAML would drop the "!" of `command: ! grep error log`, and so reverse its meaning.
    if (node.tag?.startsWith("!")) this.#fail(node.range[0], `A value cannot start with "!". ${QUOTE_IT}`);
    if (this.#alias !== undefined) this.#count(this.#alias, isScalar(node) ? node.source.length : 0);
    else if (node.anchor) this.#anchors.set(node.anchor, node);
    if (isScalar(node)) return typeof node.value === "object" && node.value !== null ? node.source : node.value;
    if (depth > MAX_DEPTH) this.#fail(this.#alias ?? node.range[0], TOO_DEEP);
    if (!isSeq(node)) return this.#buildMap(node, depth);
    const items = node.items as ParsedNode[];
    const list = items.map((item) => this.build(item, depth + 1));
    this.origins.set(list, new Map(items.map((item, index) => [index, this.#originOf(item, item)])));
    return list;
  }

  #buildMap(node: YAMLMap.Parsed, depth: number): unknown {
    const values = new Map<string, unknown>();
    const origins = new Map<PropertyKey, Origin>();
    const own = new Set<string>();
    for (const { key, value } of node.items) {
      if (!isScalar(key)) this.#fail(node.range[0], `A value that starts with "{{" is read as a map. ${QUOTE_IT}`);
      if (own.has(key.source)) this.#fail(key.range[0], `The key ${quote(key.source)} is given twice. Keep one.`);
      own.add(key.source);
      const built = this.build(value, depth + 1);
      if (key.source !== "<<" || key.type !== "PLAIN") {
        values.set(key.source, built);
        origins.set(key.source, this.#originOf(key, value));
        continue;
      }
      for (const merged of [built].flat()) {
        if (!isMap(merged)) this.#fail(key.range[0], 'Only maps can be merged with "<<".');
        for (const name of Object.keys(merged).filter((name) => !values.has(name))) {
          values.set(name, merged[name]);
          origins.set(name, this.origins.get(merged)!.get(name)!);
        }
      }
    }
    const map = Object.fromEntries(values);
    this.origins.set(map, origins);
    return map;
  }

  #expand(anchor: string, offset: number, depth: number): unknown {
    const target = this.#anchors.get(anchor) ??
      this.#fail(offset, `A value that starts with "*" must name an earlier anchor. ${QUOTE_IT}`);
    const outer = this.#alias;
    this.#alias ??= offset;
    const value = this.build(target, depth);
    this.#alias = outer;
    return value;
  }

  #count(offset: number, chars: number): void {
    this.#aliasChars += chars;
    if (++this.#aliasValues <= MAX_ALIAS_VALUES && this.#aliasChars <= MAX_ALIAS_CHARS) return;
    this.#fail(offset, "The aliases expand past the limit of 200,000 values or 5 MB.");
  }

  #originOf(place: ParsedNode, value: ParsedNode | null): Origin {
    const target = isAlias(value) ? this.#anchors.get(value.source) : value;
    return { offset: place.range[0], spelling: isScalar(target) ? target.source : undefined };
  }
}
