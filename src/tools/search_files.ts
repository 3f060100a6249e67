import * as z from "zod";
import { defineTool } from "./tool.ts";

export const searchFiles = defineTool({
  name: "search_files",
  description: "Find text inside files. Gives path:line:text for each matching line.",
  parameters: z.strictObject({
    pattern: z.string().min(1).describe("Text or a regular expression"),
    path: z.string().optional().describe("A folder or file; default: everything"),
  }),
  effect: "read",
  async run({ pattern, path }, context): Promise<string> {
    const { search } = await import("./text/file_search.ts");
    return await search(pattern, path || ".", context);
  },
});
