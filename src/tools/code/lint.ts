/** The lint gate. It saves a wasted run and points at risks. The sandbox is what confines the code. */
import * as z from "zod";
import { lineAt } from "../../base/decode.ts";
import { findSecrets } from "../../secrets/redact.ts";
import type { ToolContext } from "../tool.ts";
import type { CodeOutline, SourceFile } from "./outline.ts";
import { outlinePython } from "./python.ts";

export const LintedProgram = z.strictObject({
  language: z.enum(["typescript", "python"]),
  code: z.string().min(1),
  files: z.record(z.string(), z.string()).optional().describe("Temporary modules to import, name to content"),
});
export type LintedProgram = z.infer<typeof LintedProgram>;

/** Each is `FILE:LINE: message`, where the main program is called `code`. Errors stop the call. */
interface Findings {
  errors: string[];
  warnings: string[];
}

const MAX_FINDINGS = 20;
const SOURCE_FILES = { python: /\.py$/, typescript: /\.([cm]?[jt]s|[jt]sx)$/ };

const DANGEROUS_CALLS: Record<LintedProgram["language"], Record<string, RegExp>> = {
  python: {
    "runs text as code": /^(builtins\.)?(eval|exec)$/,
    "runs a shell command": /^(os\.(system|popen)|subprocess\.(get(status)?output|\w+\(shell=True\)))$/,
    "can run code hidden in the data": /^((pickle|marshal|dill)\.loads?|yaml\.unsafe_load)$/,
    "deletes files": /^(shutil\.rmtree|os\.(remove|unlink|removedirs))$/,
    "loads native code": /^ctypes\.(CDLL|cdll\.LoadLibrary)$/,
  },
  typescript: {
    "runs text as code": /^(eval|Function|vm\.runIn\w+)$/,
    "starts a program": /^(Deno\.Command|child_process\.\w+)$/,
    "deletes files": /^(Deno\.remove|fs\.(promises\.)?(rm|rmdir|unlink))(Sync)?$/,
    "loads native code": /^(Deno|process)\.dlopen$/,
  },
};

export async function lintCode({ language, code, files = {} }: LintedProgram, context: ToolContext): Promise<Findings> {
  const main = { file: "code", text: code };
  const others = Object.entries(files).map(([file, text]) => ({ file, text }));
  const sources = [main, ...others.filter(({ file }) => SOURCE_FILES[language].test(file))];
  const outlines = language === "python"
    ? await outlinePython(sources, context)
    // Babel is slow to load.
    : await import("./typescript.ts").then(({ outlineTypeScript }) => sources.map((file) => outlineTypeScript(file)));
  const findings = outlines.map((outline, index) =>
    judge(sources[index]!.file, outline, language, context.settings.sandbox.allowed_imports)
  );
  return {
    errors: bounded([...findings.flatMap(({ errors }) => errors), ...[main, ...others].flatMap(pastedSecrets)]),
    warnings: bounded(findings.flatMap(({ warnings }) => warnings)),
  };
}

function judge(file: string, outline: CodeOutline, language: LintedProgram["language"], allowed?: string[]): Findings {
  const [errors, warnings]: [string[], string[]] = [[], []];
  if (outline.syntax) errors.push(`${file}:${outline.syntax.line}: syntax error: ${outline.syntax.message}`);
  // With an allowlist, code that could not be read must not pass for code that keeps to it.
  if (outline.unchecked) (allowed ? errors : warnings).push(`${file}:1: could not be checked: ${outline.unchecked}`);
  for (const { name, line } of outline.imports.toSorted((a, b) => a.line - b.line)) {
    if (!allowed || allowed.some((entry) => covers(entry, name, language))) continue;
    const list = allowed.join(", ") || "none";
    errors.push(`${file}:${line}: cannot import ${name || "a computed name"}. sandbox.allowed_imports lists: ${list}`);
  }
  for (const { name, line } of outline.calls.toSorted((a, b) => a.line - b.line)) {
    const [danger] = Object.entries(DANGEROUS_CALLS[language]).find(([, pattern]) => pattern.test(name)) ?? [];
    if (danger) warnings.push(`${file}:${line}: ${name} ${danger}`);
  }
  return { errors, warnings };
}

/** An entry covers a module's parts too, and in TypeScript ignores `node:`, `npm:` and a version. */
export function covers(entry: string, name: string, language: LintedProgram["language"]): boolean {
  if (language === "python") return `${name}.`.startsWith(`${entry}.`);
  const bare = (specifier: string): string => specifier.replace(/^(node|npm|jsr):/, "").replace(/(?<=\w)@[^/]*/, "");
  return `${bare(name)}/`.startsWith(`${bare(entry)}/`);
}

export function pastedSecrets({ file, text }: SourceFile): string[] {
  return findSecrets(text).slice(0, MAX_FINDINGS).map(({ index, kind }) => {
    const line = lineAt(text, index);
    return `${file}:${line}: this looks like a secret (${kind}). Read it from an environment variable instead`;
  });
}

export function bounded(findings: string[]): string[] {
  const distinct = [...new Set(findings)];
  const more = distinct.length - MAX_FINDINGS;
  return more > 0 ? [...distinct.slice(0, MAX_FINDINGS), `and ${more} more`] : distinct;
}
