/** What --strict-json and --code-check demand of an answer. */
import { isObject, parseJson } from "../base/json.ts";
import type { Aids } from "../protocol/aids.ts";
import { keys, type ModelKey } from "../protocol/keys.ts";
import type { Review } from "../run/method.ts";
import type { Run } from "../run/run.ts";
import { codeBlocksIn } from "./code_blocks.ts";
import { tryProgram } from "./trial.ts";

export class AnswerChecks {
  #jsonFaults = 0;
  #codeFaults = 0;

  constructor(private readonly run: Run, private readonly node: string, private readonly aids: Aids) {}

  /** Once the user has `refused` a call, no code is tried either. */
  async review(key: ModelKey, answer: string, refused: boolean): Promise<Review> {
    const { strictJson, codeChecks } = this.aids;
    const error = codeChecks === undefined || refused ? undefined : await this.#errorOfCode(key, answer);
    if (error !== undefined) {
      const feedback =
        `The code in your answer fails:\n${error}\nGive the whole answer again, with the code corrected.`;
      const fault = `The code in the answer fails (--code-check): ${error}`;
      return { answer, fault, feedback: ++this.#codeFaults <= (codeChecks ?? 0) ? feedback : undefined };
    }
    if (!strictJson) return { answer };
    const json = answer.replace(/^```(?:json)?\s*([^]*?)\s*```$/, "$1");
    if (isObject(parseJson(json))) return { answer: json };
    const feedback = ++this.#jsonFaults === 1
      ? "Give the answer again as one JSON object, with nothing around it."
      : undefined;
    return { answer, fault: "The answer is not one JSON object (--strict-json).", feedback };
  }

  /** A language's blocks are tried as one program, since a later one often uses what an earlier one defines. */
  async #errorOfCode(key: ModelKey, answer: string): Promise<string | undefined> {
    for (const [language, blocks] of Map.groupBy(codeBlocksIn(answer), ({ language }) => language)) {
      if (!language) continue;
      const program = { language, code: blocks.map(({ code }) => code).join("\n") };
      const { error } = await tryProgram(this.run, keys.trial(key, language), this.node, program);
      if (error !== undefined) return error;
    }
  }
}
