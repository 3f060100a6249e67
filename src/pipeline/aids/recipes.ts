/** What a tiny model is asked to write, and how its code is tried and then put to use. */
import type { Args, Message } from "../../protocol/conversation.ts";
import type { PromptNode } from "../../protocol/plan.ts";
import { canonical } from "../../protocol/text.ts";
import { PROMPTS } from "../prompts.ts";
import fixExamples from "../prompts/fix_examples.txt" with { type: "text" };
import programExamples from "../prompts/program_examples.txt" with { type: "text" };
import { gistOf } from "./ask_and_vote.ts";
import tester from "./tester.py" with { type: "text" };
import type { Program, Trial } from "./trial.ts";

export interface Recipe {
  system: string;
  examples: Message[];
  /** Follows the task. */
  request?: string;
  /** A longer reply from such a model is a loop of words. */
  maxTokens: number;
  /** The program that tries the model's code. */
  trialOf(code: string): Program;
  /** What a trial that ran to its end votes for, or why it does not count. */
  judge(trial: Trial): { choice: string } | { fault: string };
  callOf(code: string): { tool: string; args: Args };
}

const PRELUDE =
  "import csv, json, os, re, shutil\nfrom collections import Counter, defaultdict\nfrom agentcore_helpers import *\n";

const QUESTION = /^(what|which|who|when|where|how)\b[^.]*(\.\w[^.]*)*\?$/i;
const MOVES_FILES =
  /\b(move|rename) (\S+ ){0,3}files\b|\b(sort|put|group|organi[sz]e) (\S+ ){0,3}files\b.{0,40}folders?\b/i;

/** One program that does the whole task. */
export function programRecipe(node: PromptNode): Recipe {
  const trialOf = (code: string): Program => ({ language: "python", code: PRELUDE + code });
  return {
    system: PROMPTS.program,
    examples: asTurns(programExamples),
    maxTokens: 250,
    trialOf,
    judge(trial) {
      const fault = misfitOf(node, trial);
      if (fault) return { fault };
      const printed = canonical(trial.output);
      if (trial.files.length > 0) return { choice: trial.digest };
      return {
        choice: printed.match(/\d[\d,]*(\.\d+)?/g)?.length === 1 && !printed.includes("\n") ? gistOf(printed) : printed,
      };
    },
    callOf: (code) => ({ tool: "run_code", args: { ...trialOf(code) } }),
  };
}

/** What shows from outside that a program has not done what the task's words ask. */
function misfitOf({ prompt, checks }: PromptNode, { files, output }: Trial): string | undefined {
  const wanted = checks.flatMap((check) => "file" in check ? check.file.replace(/^\.\//, "") : []);
  const missing = wanted.find((name) => !files.some(({ path }) => path === name));
  if (missing) return `It did not write ${missing}.`;
  if (files.length === 0 && !output.trim()) return "It changed nothing and printed nothing.";
  if (wanted.length > 0) return undefined;
  if (QUESTION.test(prompt) && files[0]) return `It changed ${files[0].path} to answer a question.`;
  const having = (change: string): number =>
    files.filter((file) => file.change === change && !file.path.endsWith("/")).length;
  const onlyMoved = having("added") > 0 && having("added") === having("deleted") && having("modified") === 0;
  return MOVES_FILES.test(prompt) && !onlyMoved ? "It did something other than move or rename files." : undefined;
}

/** A new version of one file, for which its test vouches. */
export function fixRecipe({ source, test }: { source: string; test: string }): Recipe {
  const [path, testPath] = [source, test].map((text) => JSON.stringify(text));
  return {
    system: PROMPTS.fix,
    examples: asTurns(fixExamples),
    request: `Write the corrected ${source}.`,
    maxTokens: 1000,
    trialOf: (code) => ({
      language: "python",
      code:
        `import new_source, tester\nopen(${path}, "w").write(new_source.TEXT)\ntester.run_test(${testPath}, ${path})\n`,
      files: { "tester.py": tester, "new_source.py": `TEXT = ${JSON.stringify(code)}\n` },
    }),
    judge: () => ({ choice: "passes" }),
    callOf: (content) => ({ tool: "write_file", args: { path: source, content } }),
  };
}

/** Such a model follows earlier turns far better than a description. */
function asTurns(examples: string): Message[] {
  return examples.trim().split("\n---\n").map((text, index) =>
    index % 2 === 0 ? { role: "user", text } : { role: "assistant", text, calls: [] }
  );
}
