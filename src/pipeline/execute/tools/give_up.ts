import * as z from "zod";
import { DeniedError } from "../../../base/errors.ts";
import { defineTool } from "../../../tools/tool.ts";

export const giveUp = defineTool({
  name: "give_up",
  description: "End the task as failed, if it cannot be done.",
  parameters: z.strictObject({ reason: z.string().trim().min(1) }),
  effect: "none",
  steersWork: true,
  endsWork: true,
  run({ reason }): never {
    // A denial is never healed or repaired, so this also ends a plan that calls the tool itself.
    throw new DeniedError(`The model gave up: ${reason}`);
  },
});
