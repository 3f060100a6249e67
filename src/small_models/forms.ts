/** The forms in which a small model may give a solution. Each becomes a Python program, so all are tried alike. */
import { basename } from "node:path";
import type { Inspection } from "../protocol/aids.ts";
import { type CodeBlock, codeBlocksIn } from "./code_blocks.ts";
import { definitionsIn, preludeOf } from "./programs.ts";
import { promptFor, type PromptStart } from "./prompts.ts";
import REWRITER from "./rewriter.py" with { type: "text" };
import type { TrialProgram } from "./trial.ts";

export interface Solution {
  form: "program" | "query" | "rewrite";
  /** As the model wrote it. */
  code: string;
  program: TrialProgram;
}

export interface SolutionForm {
  prompt: PromptStart;
  opening: string;
  /** A longer reply from such a model is a loop of words. */
  maxTokens: number;
  /** The solution in a reply, or what the reply lacks. */
  read(reply: string): Solution | string;
}

/** The best form for the task comes first, and the general one last. */
export function formsFor(inspection: Inspection): SolutionForm[] {
  const { query, rewrite } = inspection;
  const special = query ? [queryForm(inspection, query)] : rewrite ? [rewriteForm(inspection, rewrite)] : [];
  // No program would mend source code better.
  return rewrite && inspection.failing.length > 0 ? special : [...special, programForm(inspection)];
}

function programForm({ text, documents }: Inspection): SolutionForm {
  return {
    prompt: promptFor("program"),
    opening: text,
    maxTokens: 400,
    read(reply) {
      const code = codeBlocksIn(reply).find(({ language }) => language !== "typescript")?.code;
      if (!code?.trim()) return "It wrote no whole program in a ```python block.";
      return { form: "program", code, program: python(preludeOf(documents) + code) };
    },
  };
}

/** For tables. Such a model writes SQL far better than Python, in which it keeps reaching for pandas. */
function queryForm(inspection: Inspection, { text, tables, saveAs }: NonNullable<Inspection["query"]>): SolutionForm {
  const calling = (helper: string, code: string, ...more: unknown[]): Solution => {
    const given = [code, ...more].filter((it) => it !== undefined).map((it) => JSON.stringify(it));
    return {
      form: "query",
      code,
      program: python(`${preludeOf(inspection.documents)}${helper}(${given.join(", ")})\n`),
    };
  };
  return {
    prompt: promptFor("query"),
    opening: text,
    maxTokens: 200,
    read(reply) {
      const reason = /^\W*CANNOT\W*(.+)/.exec(reply)?.[1];
      if (reason) return calling("cannot", reason);
      // Earlier blocks are steps towards the last.
      const block = codeBlocksIn(reply).at(-1);
      if (block?.language === "python") return programForm(inspection).read(reply);
      const sql = block?.code.trim();
      return sql ? calling("run_query", sql, tables, saveAs) : "It wrote no whole query in a ```sql block.";
    },
  };
}

/** For short files. Such a model copies a text with one change well, and a program for that change badly. */
function rewriteForm({ sources, failing }: Inspection, text: string): SolutionForm {
  return {
    prompt: promptFor(failing.length > 0 ? "fix" : "edit"),
    opening: text,
    maxTokens: 1500,
    read(reply) {
      // Such a model often repeats a file as it is before it gives the new text.
      const texts = Object.fromEntries(codeBlocksIn(reply).flatMap((block, at) => rewriteIn(block, at === 0, sources)));
      if (Object.keys(texts).length === 0) {
        return `It did not give the name and the whole text of ${Object.keys(sources).join(" or ")}.`;
      }
      const code = JSON.stringify(texts);
      const program = python(`import agentcore_helpers, rewriter\nrewriter.rewrite(${code})\n`);
      return { form: "rewrite", code, program: { ...program, files: { "rewriter.py": REWRITER } } };
    },
  };
}

/** The file that a block is the new text of. With no name, code that defines all that one file does is that file. */
function rewriteIn({ lead, code }: CodeBlock, isFirst: boolean, sources: Inspection["sources"]): [string, string][] {
  const paths = Object.keys(sources);
  const [first = "", ...rest] = code.split("\n");
  const defined = definitionsIn(code);
  const name = lead.split(/[\s`*:/]+/).findLast(Boolean);
  const headed = paths.filter((path) => first.replace(/^[\s#/]*(file: *)?|:?\s*$/gi, "") === path);
  const fitting = paths.filter((path) => sources[path]?.[0] && sources[path].every((it) => defined.includes(it)));
  const named = paths.filter((path) => basename(path) === name);
  const [path] = [headed, named, fitting, isFirst ? paths : []].find(({ length }) => length === 1) ?? [];
  return path && code.trim() ? [[path, headed.length === 1 ? rest.join("\n") : code]] : [];
}

function python(code: string): TrialProgram {
  return { language: "python", code };
}
