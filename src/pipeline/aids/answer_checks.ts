/** What --strict-json and --code-check demand of an answer. */
import { isObject, parseJson } from "../../models/json.ts";
import type { Aids } from "../../protocol/aids.ts";
import type { Brief } from "../conversation/attempt.ts";
import type { Execution } from "../execution.ts";
import { codeBlocksIn } from "./code_blocks.ts";

interface Judged {
  answer: string;
  fault?: string;
  /** What to tell the model, while it has tries left. */
  again?: string;
}

export class AnswerChecks {
  #jsonFaults = 0;
  #codeFaults = 0;

  constructor(private readonly execution: Execution, private readonly brief: Brief, private readonly aids: Aids) {}

  /** Once the user has `refused` a call, no code is tried either. */
  async judge(key: string, answer: string, refused: boolean): Promise<Judged> {
    const { strictJson, codeChecks } = this.aids;
    const error = codeChecks === undefined || refused ? undefined : await this.#errorOfCode(key, answer);
    if (error !== undefined) {
      const again = `The code in your answer fails:\n${error}\nGive the whole answer again, with the code corrected.`;
      const fault = `The code in the answer fails (--code-check): ${error}`;
      return { answer, fault, again: ++this.#codeFaults <= (codeChecks ?? 0) ? again : undefined };
    }
    if (!strictJson) return { answer };
    const json = answer.replace(/^```(?:json)?\s*([^]*?)\s*```$/, "$1");
    if (isObject(parseJson(json))) return { answer: json };
    const again = ++this.#jsonFaults === 1
      ? "Give the answer again as one JSON object, with nothing around it."
      : undefined;
    return { answer, fault: "The answer is not one JSON object (--strict-json).", again };
  }

  /** A language's blocks are tried as one program, since a later one often uses what an earlier one defines. */
  async #errorOfCode(key: string, answer: string): Promise<string | undefined> {
    const { tryProgram } = await import("./trial.ts");
    for (const [language, blocks] of Map.groupBy(codeBlocksIn(answer), ({ language }) => language)) {
      if (!language) continue;
      const program = { language, code: blocks.map(({ code }) => code).join("\n") };
      const { error } = await tryProgram(this.execution, `${key}/trial/${language}`, this.brief.node.id, program);
      if (error !== undefined) return error;
    }
  }
}
