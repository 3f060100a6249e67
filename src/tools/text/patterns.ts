import { messageOf, ToolError } from "../../base/errors.ts";
import type { Pattern } from "./linear_pattern.ts";
import { withTimeLimit } from "./time_limit.ts";

const MAX_PATTERN_CHARS = 2_000;
const MAX_MATCHES = 100_000;
const MAX_OUTPUT_CHARS = 10_000_000;
const LIMIT_MS = 1_000;
export const TOO_COSTLY =
  "The pattern is too costly and was stopped. Simplify it, and avoid nested repeats such as (a+)+";

/** Also takes the Python spellings that models write: a leading `(?i)`, `(?P<name>...)` and `(?P=name)`. */
export function parsePattern(pattern: string, flags = ""): RegExp {
  if (pattern.length > MAX_PATTERN_CHARS) {
    throw new ToolError(`The pattern is longer than the limit of ${MAX_PATTERN_CHARS} characters`);
  }
  if (/[^gimsu]/.test(flags)) throw new ToolError(`Cannot use the flags "${flags}": choose from i, m, s and u`);
  const [prefix = "", inlineFlags = ""] = /^\(\?([ims]+)\)/.exec(pattern) ?? [];
  const source = pattern.slice(prefix.length).replaceAll("(?P<", "(?<").replace(/\(\?P=(\w+)\)/g, "\\k<$1>");
  const unicode = /\\p\{/i.test(source) ? "u" : "";
  try {
    return new RegExp(source, [...new Set(`g${flags}${inlineFlags}${unicode}`)].join(""));
  } catch (error) {
    throw new ToolError(messageOf(error));
  }
}

export async function compilePattern(regex: RegExp): Promise<Pattern> {
  if (isSimple(regex.source)) return { matches: (text) => text.matchAll(regex), search: (text) => text.search(regex) };
  // re2js is slow to load.
  const { compileLinear } = await import("./linear_pattern.ts");
  return runPattern(() => compileLinear(regex));
}

/**
 * Whether V8 may compile the pattern. Nothing interrupts its compiler, whose time can double with every choice:
 * thirty times `(a?|b?)` never ends. It also unrolls a repeated group, and then walks up to four copies.
 */
function isSimple(source: string): boolean {
  const structure = source.replace(/\\.|\[(?:\\.|[^\]\\])*\]/gs, "x").replaceAll("(?", "(");
  const choices = structure.match(/[|?*+{]/g)?.length ?? 0;
  // Each Unicode class hides dozens of choices.
  const unicodeClasses = source.match(/\\p\{/gi)?.length ?? 0;
  return source.length <= 200 && unicodeClasses <= 1 && choices <= (/\)[+{]/.test(structure) ? 5 : 16);
}

export function runPattern<T>(work: () => T): T {
  return withTimeLimit(LIMIT_MS, TOO_COSTLY, work);
}

export async function extractMatches(text: string, pattern: string, flags?: string): Promise<string> {
  const compiled = await compilePattern(parsePattern(pattern, flags));
  return runPattern(() => {
    const lines: string[] = [];
    let chars = 0;
    for (const match of compiled.matches(text)) {
      const parts = match.length > 1 ? match.slice(1) : match;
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
