import * as z from "zod";

const VoteRule = z.object({ lead: z.number(), maxSamples: z.number(), maxCalls: z.number() });

/** How a model is helped through a prompt node. It is recorded, since a replay has no model to choose by. */
export const Aids = z.object({
  /**
   * "loop" is a conversation with tools, and "bare" the same with no help. "answer" offers no tools. "program" asks for
   * one program that does the whole task.
   */
  way: z.enum(["loop", "bare", "answer", "program"]),
  /** The code to write is this file anew, so that this test passes. */
  fix: z.object({ source: z.string(), test: z.string() }).optional(),
  /** If the loop fails, programs are tried and put to this vote. */
  fallback: VoteRule.optional(),
  /** How often the answer is asked for. */
  samples: z.number(),
  /** A call is made once it is `lead` votes ahead. Only usable replies count as samples. */
  vote: VoteRule.optional(),
  strictJson: z.boolean(),
  /** How often code in the answer that fails is sent back. Absent, it is not tried. */
  codeChecks: z.number().optional(),
  summaryLines: z.number().optional(),
  /** The model is given a file with the output that it does not see. */
  keepOutput: z.boolean(),
});
export type Aids = z.infer<typeof Aids>;

/** A script or a command that can be run to see whether the work is done. */
export const Probe = z.union([z.object({ script: z.string() }), z.object({ command: z.string() })]);
export type Probe = z.infer<typeof Probe>;

/** What was found in the folder before a program is asked for. */
export const Inspection = z.object({
  /** The model's first message. */
  text: z.string(),
  /** The files that the task names and that exist. */
  named: z.array(z.string()),
  /** The columns of the tables that the model is shown. */
  columns: z.array(z.string()),
  /** The source files that it is shown whole, with the names that each defines. */
  sources: z.record(z.string(), z.array(z.string())),
  /** Those of the task's scripts and commands that fail before anything is changed. */
  failing: z.array(Probe),
  /** The folder with the text of the documents, for the helpers. */
  documents: z.string().optional(),
});
export type Inspection = z.infer<typeof Inspection>;
