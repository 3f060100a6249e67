/** Turns what a small model wrote into a program. */
import { shellWord } from "../base/text.ts";
import type { Inspection, Probe } from "../protocol/aids.ts";
import { codeBlocksIn } from "./code_blocks.ts";
import TESTER from "./tester.py" with { type: "text" };
import type { TrialProgram } from "./trial.ts";

const IMPORTS =
  "import csv, json, os, re, shutil\nfrom collections import Counter, defaultdict\nfrom agentcore_helpers import *\n";
const FILE_HEADER = /^\s*(?:#|\/\/) ?file: *(\S.*?)\s*\n/i;

export interface Solution {
  /** As the model wrote it. */
  code: string;
  /** The source file that the code is the new text of. Absent for a program. */
  rewrites?: string;
  program: TrialProgram;
}

export function preludeOf(documents: string | undefined): string {
  return IMPORTS + (documents === undefined ? "" : `use_documents(${JSON.stringify(documents)})\n`);
}

export function solutionIn(reply: string, { sources, documents }: Inspection): Solution | undefined {
  const block = codeBlocksIn(reply).find(({ language, code }) => language !== "typescript" || FILE_HEADER.test(code));
  if (!block?.code.trim()) return undefined;
  const { code } = block;
  const path = FILE_HEADER.exec(code)?.[1] ?? rewrittenBy(code, sources);
  if (path === undefined) return { code, program: { language: "python", code: preludeOf(documents) + code } };
  const content = code.replace(FILE_HEADER, "");
  // The text is passed as data, so that it is not checked as if it were the program.
  const program: TrialProgram = {
    language: "python",
    code: `${IMPORTS}import new_source\nwrite_text(${JSON.stringify(path)}, new_source.TEXT)\n`,
    files: { "new_source.py": `TEXT = ${JSON.stringify(content)}\n` },
  };
  return { code, rewrites: path, program };
}

/** Models forget the header. Code that defines all that one of the shown files does is a new version of it. */
function rewrittenBy(code: string, sources: Inspection["sources"]): string | undefined {
  if (/\b(replace_in|write_text|write_lines)\(|\.write\(/.test(code)) return undefined;
  const defined = definitionsIn(code);
  const fitting = Object.entries(sources).filter(([, names]) => names[0] && names.every((it) => defined.includes(it)));
  return fitting.length === 1 ? fitting[0]?.[0] : undefined;
}

export function definitionsIn(source: string): string[] {
  return [...source.matchAll(/^(?:def|class) (\w+)/gm)].map(([, name = ""]) => name);
}

export function programOf(probe: Probe): TrialProgram {
  if ("command" in probe) return { language: "shell", code: probe.command };
  if (!probe.script.endsWith(".py")) return { language: "shell", code: `bash ${shellWord(`./${probe.script}`)}` };
  const code = `import tester\ntester.run_script(${JSON.stringify(probe.script)})\n`;
  return { language: "python", code, files: { "tester.py": TESTER } };
}
