import * as z from "zod";
import { ToolError } from "../../../base/errors.ts";
import { keys } from "../../../protocol/keys.ts";
import { ask } from "../../../run/approvals.ts";
import { defineRunTool } from "../../../run/run_tool.ts";

/** A card's options are chosen with one digit. */
const MAX_OPTIONS = 9;

export const askUser = defineRunTool({
  name: "ask_user",
  description: "Ask the user what you cannot find out or safely assume, and wait for the answer.",
  parameters: z.strictObject({
    question: z.string().trim().min(1),
    options: z.array(z.string().trim().min(1)).max(MAX_OPTIONS).optional(),
  }),
  effect: "none",
  steersWork: true,
  givesUsersWords: true,
  async run({ question, options = [] }, { run, call }): Promise<string> {
    const card = { kind: "question", question, options } as const;
    const { decision, text } = await ask(run.steps, { id: keys.toolApproval(call.key), node: call.node, card });
    if (decision === "skip" || !text) {
      throw new ToolError("The user did not answer. Decide yourself and say so, or give up.");
    }
    return text;
  },
});
