import { RE2JS } from "re2js";
import { messageOf, ToolError } from "../../base/errors.ts";

/** Use it only inside `runPattern`. */
export interface Pattern {
  /** Each match, followed by its groups. */
  matches(text: string): Iterable<(string | undefined)[]>;
  /** Where the first match starts, or -1. */
  search(text: string): number;
}

/** RE2 is slower than V8 and knows less syntax, but it is plain JavaScript, which the watchdog can always stop. */
export function compileLinear({ source, ignoreCase, multiline, dotAll }: RegExp): Pattern {
  const flags = (ignoreCase ? RE2JS.CASE_INSENSITIVE : 0) | (multiline ? RE2JS.MULTILINE : 0) |
    (dotAll ? RE2JS.DOTALL : 0);
  let compiled: RE2JS;
  try {
    compiled = RE2JS.compile(RE2JS.translateRegExp(source), flags);
  } catch (error) {
    const rule = "A pattern this intricate cannot have lookarounds, backreferences or counts above 1000";
    throw new ToolError(`${rule}. Simplify it (${messageOf(error).slice(0, 200)})`);
  }
  return {
    *matches(text) {
      for (const matcher = compiled.matcher(text); matcher.find();) {
        yield Array.from({ length: compiled.groupCount() + 1 }, (_, group) => matcher.group(group) ?? undefined);
      }
    },
    search(text): number {
      const matcher = compiled.matcher(text);
      return matcher.find() ? matcher.start() : -1;
    },
  };
}
