/** The Python that surrounds a small model's own. */
import { shellWord } from "../base/text.ts";
import type { Probe } from "../protocol/aids.ts";
import TESTER from "./tester.py" with { type: "text" };
import type { TrialProgram } from "./trial.ts";

const IMPORTS =
  "import csv, glob, json, math, os, re, shutil\nfrom collections import Counter, defaultdict\nfrom pathlib import Path\n" +
  "from agentcore_helpers import *\n";

export function preludeOf(documents: string | undefined): string {
  return IMPORTS + (documents === undefined ? "" : `use_documents(${JSON.stringify(documents)})\n`);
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
