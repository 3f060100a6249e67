/** The tool by which a conversation manages the user's jobs. Its work is loaded on first use, with the date libraries. */
import * as z from "zod";
import { InputError } from "../base/errors.ts";
import { defineRunTool } from "../run/run_tool.ts";

const ScheduleArgs = z.strictObject({
  action: z.enum(["add", "list", "change", "pause", "resume", "remove"]),
  name: z.string().optional().describe("The job's name. Optional for add"),
  when: z.string().optional().describe('Such as "tomorrow at 9", "in 2 hours", "every morning at 7", or cron'),
  reminder: z.string().optional().describe("A text to send to the user as it is"),
  task: z.string().optional().describe(
    "Or work to do each time, complete in itself, with any URL, and without the time",
  ),
  notify: z.enum(["always", "change", "failure"]).optional().describe("change is for watching a page or a command"),
  tz: z.string().optional().describe("Only if the user names a time zone"),
});

export const scheduleTool = defineRunTool({
  name: "schedule",
  description: "Manage the user's reminders and scheduled jobs. For anything that is to happen later or repeatedly, " +
    "call only this, and do not do the work now. It needs no network, and it asks the user for approval itself.",
  parameters: ScheduleArgs,
  effect: "none",
  stateful: true,
  resumes: true,
  refusal: ({ policy }) =>
    policy.conversational ? undefined : new InputError("The tool schedule works only in a conversation."),
  async run(args, context): Promise<string> {
    const { manageJobs } = await import("./by_asking.ts");
    return await manageJobs(args, context);
  },
});
