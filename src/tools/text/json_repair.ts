import { jsonrepair, JSONRepairError } from "jsonrepair";
import { parseJson } from "../../base/json.ts";
import { ToolError } from "../../base/errors.ts";
import { withTimeLimit } from "./time_limit.ts";

const LIMIT_MS = 2_000;

/** Works on the text, never on parsed values, so that long numbers keep their digits. */
export function repair(text: string): string {
  return withTimeLimit(LIMIT_MS, "Cannot repair the JSON: it is too large or too deeply nested", () => {
    if (isJson(text)) return text.trim();
    let reason = "the text holds no object or array";
    for (const candidate of candidatesIn(text.trim())) {
      try {
        const repaired = jsonrepair(candidate).trim();
        if (isJson(repaired)) return repaired;
        reason = "it is too damaged";
      } catch (error) {
        if (!(error instanceof JSONRepairError)) throw error;
        reason = error.message;
      }
    }
    throw new ToolError(`Cannot repair the JSON: ${reason}`);
  });
}

/** Prose around the JSON must go first, or the library would turn it into strings. */
function candidatesIn(text: string): string[] {
  if (/^'[^']*'$|^(True|False|None)$/.test(text)) return [text];
  const body = /^[{[]/.test(text) ? text : /```\w*\s*([{[][^]*?)(?:```\s*$|\n```|$)/.exec(text)?.[1] ?? text;
  if (/^["'][^"'\n]*["']\s*:/.test(body)) return [`{${body}`];
  const start = body.search(/[{[]/);
  if (start < 0) return [];
  const end = Math.max(body.lastIndexOf("}"), body.lastIndexOf("]")) + 1;
  const whole = body.slice(start);
  const closed = body.slice(start, end);
  const endsInProse = end > start && /^[\s.]*(\p{L}|$)/u.test(body.slice(end));
  return endsInProse && isBalanced(closed) ? [closed, whole] : [whole];
}

function isBalanced(text: string): boolean {
  return text.split(/[{[]/).length === text.split(/[}\]]/).length;
}

function isJson(text: string): boolean {
  return parseJson(text) !== undefined;
}
