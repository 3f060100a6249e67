import * as z from "zod";

const VoteRule = z.object({ lead: z.number(), maxSamples: z.number(), maxCalls: z.number() });

/** How a model is helped through a prompt node. It is recorded, since a replay has no model to choose by. */
export const Aids = z.object({
  /**
   * "loop" is a conversation with tools, and "bare" the same with no help. "answer" offers no tools, and "read" shows
   * the files in their place. "program" asks for one program that does the whole task.
   */
  way: z.enum(["loop", "bare", "answer", "read", "program"]),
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
  /** The first message of a request for a program. */
  text: z.string(),
  /** Where SQL can do the task: the first message of a request for it, the files, and where the rows go. */
  query: z.object({ text: z.string(), tables: z.array(z.string()), saveAs: z.string().optional() }).optional(),
  /** Where one of `sources` can be written anew: the first message of a request for that. */
  rewrite: z.string().optional(),
  /** The files that the task names and that exist. For a question that names none, those that the model is shown. */
  named: z.array(z.string()),
  /** The columns of each table that the model is shown. */
  columns: z.record(z.string(), z.array(z.string())),
  /** The columns that hold a value which the task mentions. */
  matched: z.array(z.string()).optional(),
  /** The files that it is shown whole, with the names that each defines. */
  sources: z.record(z.string(), z.array(z.string())),
  /** Those of the task's scripts and commands that fail before anything is changed. */
  failing: z.array(Probe),
  /** The folder with the text of the documents, for the helpers. */
  documents: z.string().optional(),
});
export type Inspection = z.infer<typeof Inspection>;
