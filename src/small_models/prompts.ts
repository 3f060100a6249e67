/**
 * How each of a small model's requests begins. None changes between tasks, so a server can keep it read. A file holds
 * the system prompt and then examples, as turns, which such a model follows far better than a description.
 */
import type { Question } from "../run/ask_model.ts";
import column from "./prompts/column.txt" with { type: "text" };
import edit from "./prompts/edit.txt" with { type: "text" };
import fix from "./prompts/fix.txt" with { type: "text" };
import kind from "./prompts/kind.txt" with { type: "text" };
import program from "./prompts/program.txt" with { type: "text" };
import query from "./prompts/query.txt" with { type: "text" };

export type PromptStart = Pick<Question, "system" | "examples">;

const PROMPTS = { column, edit, fix, kind, program, query };

export function promptFor(purpose: keyof typeof PROMPTS): PromptStart {
  const [system = "", ...turns] = PROMPTS[purpose].trim().split("\n---\n");
  return {
    system,
    examples: turns.map((text, at) => at % 2 === 0 ? { role: "user", text } : { role: "assistant", text, calls: [] }),
  };
}
