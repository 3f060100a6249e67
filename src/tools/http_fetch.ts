import * as z from "zod";
import { defineTool } from "./tool.ts";

export const httpFetch = defineTool({
  name: "http_fetch",
  description: "Fetch a URL. A web page comes back as readable text with its links.",
  parameters: z.strictObject({
    url: z.string(),
    method: z.string().optional().describe("Default: GET"),
    headers: z.record(z.string(), z.string()).optional(),
    body: z.string().optional(),
    raw: z.boolean().optional().describe("Keep the HTML"),
  }),
  effect: "network",
  untrusted: true,
  // Some servers let a header turn a GET into another method.
  highRisk: ({ method, headers = {} }) =>
    !/^(GET|HEAD)$/i.test(method || "GET") || Object.keys(headers).some((name) => /^x.(http.)?method/i.test(name)),
  async run(args, context): Promise<string | void> {
    const { fetchText } = await import("./web/fetch.ts");
    return await fetchText(args, context);
  },
});
