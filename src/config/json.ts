/**
 * Reads plain JSON, and leaves anything doubtful to the YAML reader. The yaml package reads JSON too, but it takes 20
 * times as long over a large plan, and half a minute over a long list that is within the limit of 5 MB.
 */

import { isObject, parseJson } from "../base/json.ts";
import type { Path } from "./input.ts";

export const JSON_TOKEN = /"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\]:,]|-?\d[\d.eE+-]*|true|false|null/g;

/** Returns undefined for what JSON.parse would pass over: depth, a duplicate key, or a number's own spelling. */
export function parsePlainJson(text: string, maxDepth: number): unknown {
  const data = parseJson(text);
  if (!isObject(data)) return undefined;
  const keys: Set<string>[] = [];
  let previous = "";
  for (const [token] of text.matchAll(JSON_TOKEN)) {
    if (token === "{" || token === "[") {
      if (keys.push(new Set()) > maxDepth) return undefined;
    } else if (token === "}" || token === "]") keys.pop();
    else if (token === ":") {
      const key = JSON.parse(previous);
      if (keys.at(-1)!.has(key)) return undefined;
      keys.at(-1)!.add(key);
    } else if (/^[-\d]/.test(token) && String(Number(token)) !== token) return undefined;
    previous = token;
  }
  return data;
}

/** The offset of the value at `path`, or of the nearest one around it. */
export function locateInJson(text: string, path: Path): number {
  const here: PropertyKey[] = [];
  let [offset, found, previous] = [0, -1, ""];
  for (const { 0: token, index } of text.matchAll(JSON_TOKEN)) {
    const key = here.at(-1);
    const startsValue = typeof key === "string" ? previous === ":" : !",]".includes(token);
    if (startsValue && here.length > found && here.every((key, depth) => key === path[depth])) {
      [offset, found] = [index, here.length];
      if (found === path.length) break;
    }
    if (token === "{" || token === "[") here.push(token === "[" ? 0 : "");
    else if (token === "}" || token === "]") here.pop();
    else if (token === ":") here[here.length - 1] = JSON.parse(previous);
    else if (token === "," && typeof key === "number") here[here.length - 1] = key + 1;
    previous = token;
  }
  return offset;
}
