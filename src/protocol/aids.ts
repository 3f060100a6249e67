import * as z from "zod";

/** How a model is helped through a prompt node. It is recorded, since a replay has no model to choose by. */
export const Aids = z.object({
  /**
   * "loop" is a conversation with tools, and "bare" the same with no help. "answer" offers no tools. "program" asks for
   * one program that does the whole task.
   */
  way: z.enum(["loop", "bare", "answer", "program"]),
  /** The code to write is this file anew, so that this test passes. */
  fix: z.object({ source: z.string(), test: z.string() }).optional(),
  /** How often the answer is asked for. */
  samples: z.number(),
  /** A call is made once it is `lead` votes ahead. Only usable replies count as samples. */
  vote: z.object({ lead: z.number(), maxSamples: z.number(), maxCalls: z.number() }).optional(),
  strictJson: z.boolean(),
  /** How often code in the answer that fails is sent back. Absent, it is not tried. */
  codeChecks: z.number().optional(),
  summaryLines: z.number().optional(),
  /** The model is given a file with the output that it does not see. */
  keepOutput: z.boolean(),
});
export type Aids = z.infer<typeof Aids>;
