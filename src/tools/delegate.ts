import * as z from "zod";
import { ToolError } from "../protocol/errors.ts";
import { defineTool } from "./tool.ts";

const Assignment = z.strictObject({
  task: z.string().trim().min(1).describe("With all that it needs to know"),
  role: z.string().trim().min(1).optional().describe("coder, tester, reviewer, researcher, or a sentence"),
  tools: z.array(z.string()).optional().describe("Some of your own"),
  share: z.number().positive().max(1).optional().describe("Of the budget that is left"),
});
export type Assignment = z.infer<typeof Assignment>;

export interface Report {
  /** With an error, the partial result. */
  answer: string;
  untrusted: boolean;
  error?: string;
}

export const delegate = defineTool({
  name: "delegate",
  description: "Hand a part of the task to a sub-agent, which sees nothing of this conversation, and get its answer.",
  parameters: Assignment,
  effect: "write",
  resumes: true,
  async run(assignment, { host, distrust, stdout }): Promise<void> {
    const { answer, untrusted, error } = await host.delegate(assignment);
    if (untrusted) distrust();
    stdout(new TextEncoder().encode(answer));
    if (error) throw new ToolError(error);
  },
});
