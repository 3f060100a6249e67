/** The work of these tools is loaded on first use, because node:http, node:zlib and htmlparser2 are slow to load. */
import * as z from "zod";
import { defineTool } from "../tool.ts";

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
  plainUrl: ({ url, method = "GET", headers = {}, body }) =>
    method.toUpperCase() === "GET" && Object.keys(headers).length === 0 && !body ? url : undefined,
  untrusted: true,
  // Some servers let a header turn a GET into another method.
  highRisk: ({ method, headers = {} }) =>
    !/^(GET|HEAD)$/i.test(method || "GET") || Object.keys(headers).some((name) => /^x.(http.)?method/i.test(name)),
  async run(args, context): Promise<string | void> {
    const { fetchText } = await import("./fetch.ts");
    return await fetchText(args, context);
  },
});

export const webSearch = defineTool({
  name: "web_search",
  description: "Search the web. Gives a title, a URL and a snippet for each result.",
  parameters: z.strictObject({ query: z.string().trim().min(1).max(400) }),
  effect: "network",
  givesUrls: true,
  untrusted: true,
  async run({ query }, context): Promise<string> {
    const { search } = await import("./search.ts");
    return await search(query, context);
  },
});
