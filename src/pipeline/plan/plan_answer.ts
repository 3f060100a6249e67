/** The liberties that a model takes when it answers with a plan. */

import { isObject } from "../../base/json.ts";
import { JSON_TOKEN } from "../../config/json.ts";

const JSON_START = /\{\s*["']?(?:goal|nodes|network|web|git)["']?\s*:/;
const YAML_START = /^( *)(?:goal|nodes|network|web|git):/m;

/** Cuts away fences and prose. The lines before the plan stay, empty, so that errors count lines as the model does. */
export function extractPlan(answer: string): string | undefined {
  const yaml = YAML_START.exec(answer);
  const json = JSON_START.exec(answer) ?? (yaml ? null : /\{\s*"/.exec(answer));
  const start = Math.min(json?.index ?? Infinity, yaml?.index ?? Infinity);
  if (start === Infinity) return undefined;
  const rest = answer.slice(start);
  const end = start === json?.index ? findJsonEnd(rest) : findYamlEnd(rest, yaml![1]!);
  return answer.slice(0, start).replace(/[^\n]/g, "") + rest.slice(0, end);
}

/** Removes the optional fields that a model filled in only to say "none". */
export function dropEmptyFields(plan: unknown): void {
  if (!isObject(plan)) return;
  dropFrom(plan, ["network", "web", "git"], /^(none|no|false)?$/i);
  for (const node of [plan.nodes].flat().filter(isObject)) {
    dropFrom(node, ["tool", "prompt", "args", "tools", "needs", "checks"], /^$/);
    dropFrom(node, ["risk"], /^(none|low|normal|medium)?$/i);
    if (!Array.isArray(node.checks)) continue;
    for (const check of node.checks.filter(isObject)) dropFrom(check, ["file", "contains", "command"], /^$/);
    node.checks = node.checks.filter((check) =>
      check !== null && !(isObject(check) && Object.keys(check).length === 0)
    );
  }
}

function dropFrom(map: Record<string, unknown>, keys: string[], empty: RegExp): void {
  for (const key of keys) {
    const value = map[key];
    if (value === null || typeof value !== "object" && empty.test(String(value).trim())) delete map[key];
  }
}

function findJsonEnd(text: string): number | undefined {
  let depth = 0;
  for (const { 0: token, index } of text.matchAll(JSON_TOKEN)) {
    if (token === "{") depth++;
    if (token === "}" && --depth === 0) return index + 1;
  }
}

/** The first line that is not indented further, a key, an item or a comment. */
function findYamlEnd(text: string, indent: string): number | undefined {
  return new RegExp(String.raw`^(?!${indent}(?:[ \t#\]}]|- |[a-z_]+:)|[ \t]*$)`, "m").exec(text)?.index;
}
