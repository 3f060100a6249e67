import * as z from "zod";
import { defineTool } from "./tool.ts";

export const webSearch = defineTool({
  name: "web_search",
  description: "Search the web. Gives a title, a URL and a snippet for each result.",
  parameters: z.strictObject({ query: z.string().trim().min(1).max(400) }),
  effect: "network",
  untrusted: true,
  async run({ query }, context): Promise<string> {
    const { search } = await import("./web/search.ts");
    return await search(query, context);
  },
});
