/**
 * The rules for a created tool. It is kept and run again unseen, so all of its code must be in the one file that was
 * checked, and what is only a warning for `run_code` is an error here.
 */
import { bounded, covers, pastedSecrets } from "../tools/code/lint.ts";
import { outlineTypeScript } from "../tools/code/typescript.ts";

const MODULES = [
  ...["assert", "buffer", "crypto", "events", "fs", "path", "querystring", "readline", "stream", "string_decoder"],
  ...["timers", "url", "util", "zlib"],
];

const FORBIDDEN: Record<string, RegExp> = {
  "runs text as code": /^(eval|Function)$|\.constructor\.constructor$/,
  "loads code that was not checked": /^(require|Worker|process\.(getBuiltinModule|binding|mainModule))$/,
  "starts a program": /^Deno\.(Command|run|spawn\w*)$/,
  "loads native code": /^(Deno|process)\.dlopen$/,
};

/** Each fault is `code:LINE: message`. `allowed`, the setting, can only narrow the list of modules. */
export function lintTool(code: string, allowed?: string[]): string[] {
  const source = { file: "code", text: code };
  const { syntax, unchecked, imports, uses = [] } = outlineTypeScript(source, { standalone: true });
  if (syntax) return [`code:${syntax.line}: syntax error: ${syntax.message}`];
  if (unchecked) return [`code:1: could not be checked: ${unchecked}`];

  const isAllowed = (name: string): boolean =>
    MODULES.includes(/^(?:node:)?(\w+)(\/\w+)?$/.exec(name)?.[1] ?? "") &&
    (allowed?.some((entry) => covers(entry, name, "typescript")) ?? true);
  const list = MODULES.map((name) => `node:${name}`).filter(isAllowed).join(", ") || "nothing";
  const faults = [
    ...imports.filter(({ name }) => !isAllowed(name))
      .map(({ name, line }) => ({
        line,
        text: `cannot import ${name || "a computed name"}. A tool may import ${list}`,
      })),
    ...uses.flatMap(({ name, line }) => {
      const danger = Object.keys(FORBIDDEN).find((danger) => FORBIDDEN[danger]!.test(name));
      return danger ? [{ line, text: `cannot use ${name}, which ${danger}` }] : [];
    }),
  ].sort((a, b) => a.line - b.line);
  return bounded([...faults.map(({ line, text }) => `code:${line}: ${text}`), ...pastedSecrets(source)]);
}
