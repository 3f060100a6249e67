import * as z from "zod";
import { defineTool } from "./tool.ts";

const addresses = z.union([z.string(), z.array(z.string())]);

export const draftEmail = defineTool({
  name: "draft_email",
  description: "Save an email as an .eml file for the user to review. It is not sent.",
  parameters: z.strictObject({
    to: addresses,
    subject: z.string(),
    body: z.string(),
    cc: addresses.optional(),
    path: z.string().optional().describe("Where to save it"),
    attachments: z.array(z.string()).optional().describe("Paths of files"),
  }),
  effect: "write",
  async run(args, { workspace }): Promise<string> {
    const { saveDraft } = await import("./email/draft.ts");
    return await saveDraft(args, workspace);
  },
});
