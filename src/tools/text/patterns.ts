import { messageOf, ToolError } from "../../protocol/errors.ts";
import { withTimeLimit } from "./time_limit.ts";

/** Compiling cannot be interrupted, so the pattern's size is what bounds it. */
const MAX_PATTERN_CHARS = 2_000;
const MAX_MATCHES = 100_000;
const MAX_OUTPUT_CHARS = 10_000_000;
const LIMIT_MS = 1_000;

/** Also takes the Python spellings that models write: a leading `(?i)`, `(?P<name>...)` and `(?P=name)`. */
export function compilePattern(pattern: string, flags = ""): RegExp {
  if (pattern.length > MAX_PATTERN_CHARS) {
    throw new ToolError(`The pattern is longer than the limit of ${MAX_PATTERN_CHARS} characters`);
  }
  if (/[^gimsuv]/.test(flags)) throw new ToolError(`Cannot use the flags "${flags}": choose from i, m, s and u`);
  const [prefix = "", inlineFlags = ""] = /^\(\?([ims]+)\)/.exec(pattern) ?? [];
  const source = pattern.slice(prefix.length).replaceAll("(?P<", "(?<").replace(/\(\?P=(\w+)\)/g, "\\k<$1>");
  const unicode = /\\p\{/i.test(source) && !flags.includes("v") ? "u" : "";
  try {
    return new RegExp(source, [...new Set(flags + inlineFlags + unicode)].join(""));
  } catch (error) {
    throw new ToolError(messageOf(error));
  }
}

/** Every use of a stranger's pattern goes through here. */
export function runPattern<T>(work: () => T): T {
  const failure = "The pattern is too costly and was stopped. Simplify it, and avoid nested repeats such as (a+)+";
  try {
    return withTimeLimit(LIMIT_MS, failure, work);
  } catch (error) {
    // The engine finds that a pattern is too large only when it first runs.
    throw error instanceof SyntaxError ? new ToolError(failure) : error;
  }
}

export function extractMatches(text: string, pattern: string, flags = ""): string {
  const regex = compilePattern(pattern, `${flags}g`);
  return runPattern(() => {
    const lines: string[] = [];
    let chars = 0;
    for (const match of text.matchAll(regex)) {
      const parts = match.length > 1 ? match.slice(1) : [match[0]];
      if (!parts.some(Boolean)) continue;
      chars += parts.reduce((sum, part) => sum + (part?.length ?? 0), 0);
      if (lines.length === MAX_MATCHES || chars > MAX_OUTPUT_CHARS) {
        lines.push(`[Stopped after ${lines.length} matches: the output is at its limit]`);
        break;
      }
      lines.push(parts.join("\t"));
    }
    return lines.join("\n") || "No matches.";
  });
}
