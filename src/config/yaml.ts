/** The one reader of YAML and JSON, for settings, projects and plans. */

import { Buffer } from "node:buffer";
import { isAlias, isMap, isScalar, isSeq, type Pair, type ParsedNode, type Scalar, stringify } from "yaml";
import { lineAt } from "../base/decode.ts";
import { InputError } from "../base/errors.ts";
import { MAX_DEPTH } from "../base/json.ts";
import { checkSize } from "../base/text_file.ts";
import { type Input, type Path, quote } from "./input.ts";
import { locateInJson, parsePlainJson } from "./json.ts";
import { type Fail, parseSyntax, QUOTE_IT, TOO_DEEP } from "./yaml_syntax.ts";

type YamlNode = ParsedNode | null;
/** An item of a list has no key. */
type Member = Pick<Pair<ParsedNode | undefined, YamlNode>, "key" | "value">;

const MAX_ALIAS_VALUES = 200_000;
const MAX_ALIAS_CHARS = 5_000_000;
export const STYLE = { lineWidth: 0, aliasDuplicateObjects: false, compat: "yaml-1.1" };

/** `name` is the file's name in errors. */
export function parseYaml(source: string, name: string): Input {
  checkSize(Buffer.byteLength(source), name);
  const text = source.replace(/^\ufeff/, "").replace(/\r\n?/g, "\n");
  const place = (offset = 0): string => `${name}:${lineAt(text, offset)}`;
  const data = parsePlainJson(text, MAX_DEPTH);
  if (data !== undefined) return { data, where: (path) => place(locateInJson(text, path)) };

  const fail: Fail = (offset, problem) => {
    throw new InputError(`${place(offset)}: ${problem}`);
  };
  const document = parseSyntax(text, fail);
  const root = document ? checkAndExpand(document.contents, fail) : null;
  return {
    data: document ? root?.toJS(document) : null,
    spelling(path) {
      const value = membersAlong(root, path)[path.length - 1]?.value;
      return isScalar(value) ? value.source : undefined;
    },
    where(path) {
      // What is missing is reported at the nearest thing that is there.
      const nearest = membersAlong(root, path).at(-1);
      return place((nearest?.key ?? nearest?.value ?? root)?.range[0]);
    },
  };
}

export function formatYaml(data: unknown): string {
  return stringify(data, STYLE);
}

/**
 * Refuses what YAML would read differently from its writer, and replaces each alias by its target. The yaml package
 * can limit only the number of aliases, and not the size that they expand to.
 */
function checkAndExpand(root: YamlNode, fail: Fail): YamlNode {
  const anchors = new Map<string, ParsedNode>();
  let [aliasValues, aliasChars] = [0, 0];

  /** `aliasAt` is the offset of the outermost alias that is being expanded. */
  function visit(node: YamlNode, depth: number, aliasAt?: number): YamlNode {
    if (node === null) return null;
    const [offset] = node.range;
    if (isAlias(node)) {
      const target = anchors.get(node.source) ??
        fail(offset, `A value that starts with "*" must name an earlier anchor. ${QUOTE_IT}`);
      return visit(target, depth, aliasAt ?? offset);
    }
    // YAML would drop the "!" of `command: ! grep error log`, and so reverse its meaning.
    if (node.tag?.startsWith("!")) fail(offset, `A value cannot start with "!". ${QUOTE_IT}`);
    if (aliasAt !== undefined) {
      aliasChars += isScalar(node) ? node.source.length : 0;
      if (++aliasValues > MAX_ALIAS_VALUES || aliasChars > MAX_ALIAS_CHARS) {
        fail(aliasAt, "The aliases expand past the limit of 200,000 values or 5 MB.");
      }
    } else if (node.anchor) anchors.set(node.anchor, node);
    if (isScalar(node)) {
      // A date stays the text that was written.
      if (node.value instanceof Object) node.value = node.source;
      return node;
    }
    if (depth > MAX_DEPTH) fail(aliasAt ?? offset, TOO_DEEP);
    if (isSeq(node)) {
      node.items = node.items.map((item) => visit(item as ParsedNode, depth + 1, aliasAt)!);
      return node;
    }
    const keys = new Set<string>();
    for (const pair of node.items) {
      const key = pair.key as Scalar.Parsed;
      if (keys.has(key.source)) fail(key.range[0], `The key ${quote(key.source)} is given twice. Keep one.`);
      keys.add(key.source);
      pair.value = visit(pair.value, depth + 1, aliasAt);
      if (!mergedBy(pair).every(isMap)) fail(key.range[0], 'Only maps can be merged with "<<".');
    }
    return node;
  }

  return visit(root, 1);
}

/** One member for each step of `path`, as far as the document has them. */
function membersAlong(node: YamlNode, [step, ...rest]: Path): Member[] {
  const member = step === undefined ? undefined : memberOf(node, step);
  return member ? [member, ...membersAlong(member.value, rest)] : [];
}

function memberOf(node: YamlNode, step: PropertyKey): Member | undefined {
  const item = isSeq(node) && typeof step === "number" && node.items[step];
  if (item) return { key: undefined, value: item as ParsedNode };
  if (!isMap(node)) return undefined;
  return node.items.find(({ key }) => isScalar(key) && key.source === step) ??
    node.items.flatMap(mergedBy).map((merged) => memberOf(merged, step)).find(Boolean);
}

function mergedBy({ key, value }: Member): YamlNode[] {
  if (!isScalar(key) || key.source !== "<<" || key.type !== "PLAIN") return [];
  return isSeq(value) ? value.items as ParsedNode[] : [value];
}
