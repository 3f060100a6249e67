import * as z from "zod";
import { defineTool } from "./tool.ts";

export const regexExtract = defineTool({
  name: "regex_extract",
  description: "List every match of a regular expression in a text, one a line. With groups, lists the groups.",
  parameters: z.strictObject({
    text: z.string(),
    pattern: z.string(),
    flags: z.string().optional().describe("Any of i, m, s, u"),
  }),
  effect: "none",
  async run({ text, pattern, flags }): Promise<string> {
    const { extractMatches } = await import("./text/patterns.ts");
    return await extractMatches(text, pattern, flags);
  },
});
