import * as z from "zod";

/** What a model hands to a child run. */
export const Delegation = z.strictObject({
  task: z.string().trim().min(1).describe("With all that it needs to know"),
  role: z.string().trim().min(1).optional().describe("coder, tester, reviewer, researcher, or a sentence"),
  tools: z.array(z.string()).optional().describe("Some of your own"),
  share: z.number().positive().max(1).optional().describe("Of the budget that is left"),
});
export type Delegation = z.infer<typeof Delegation>;
