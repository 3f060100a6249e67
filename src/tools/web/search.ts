import * as z from "zod";
import { createEgress } from "../../../sandbox/egress/allowlist.ts";
import { ToolError } from "../../base/errors.ts";
import { parseJson } from "../../base/json.ts";
import type { SearchSettings } from "../../config/settings.ts";
import type { ToolContext } from "../tool.ts";
import { type HttpReply, type HttpRequest, parseWebUrl, readSome, withReply } from "./client.ts";
import { htmlToText } from "./html_text.ts";

const MAX_RESULTS = 8;
const MAX_REPLY_BYTES = 5e6;
const SNIPPET_CHARS = 300;

const text = z.string().catch("");
const SearxngReply = z.object({
  results: z.array(z.object({ url: text, title: text, content: text })),
  unresponsive_engines: z.array(z.array(z.string())).catch([]),
});
/** `web` is absent when nothing was found. */
const BraveReply = z.object({
  type: z.literal("search"),
  web: z.object({ results: z.array(z.object({ url: text, title: text, description: text })) }).nullish(),
});

interface Result {
  url: string;
  title: string;
  snippet: string;
}

/** A result's URL stands alone on its line, and no other line starts with one. */
export async function search(query: string, context: ToolContext): Promise<string> {
  const settings = context.settings.search;
  if (!settings) throw new ToolError("Web search is not set up. Set search.url in config.yaml, or BRAVE_API_KEY");
  const request = toRequest(query, settings);
  // The user chose this host in the settings, so it needs no grant. No other is reached, by a redirect either.
  const egress = createEgress({ hosts: [], privateHosts: [request.url.hostname] });
  const results = await withReply(request, { ...context, egress }, (reply) => readResults(reply, settings));
  const entries = results.filter(({ url }) => parseWebUrl(url)).slice(0, MAX_RESULTS).map((result, index) =>
    `${index + 1}. ${oneLine(result.title)}\n${new URL(result.url).href}\n> ${oneLine(result.snippet)}`
  );
  return entries.join("\n\n") || "No results.";
}

function toRequest(query: string, settings: SearchSettings): HttpRequest {
  const url = new URL(settings.url ?? "https://api.search.brave.com");
  const headers: Record<string, string> = { accept: "application/json" };
  url.searchParams.set("q", query);
  if (settings.provider === "searxng") {
    url.pathname = url.pathname.replace(/(\/search)?\/?$/, "/search");
    url.searchParams.set("format", "json");
  } else {
    url.pathname = url.pathname.replace(/(\/res\/v1(\/web\/search)?)?\/?$/, "/res/v1/web/search");
    url.searchParams.set("count", String(MAX_RESULTS));
    headers["x-subscription-token"] = settings.apiKey;
  }
  return { url, method: "GET", headers };
}

async function readResults(reply: HttpReply, { provider }: SearchSettings): Promise<Result[]> {
  const body = new TextDecoder().decode((await readSome(reply, MAX_REPLY_BYTES)).bytes);
  const fail = (reason: string): ToolError => new ToolError(`Cannot search with ${provider}: ${reason}`);
  if (reply.status === 429) throw fail("too many requests. Wait a moment, or check the service's limits");
  if (provider === "searxng" && reply.status === 403) throw fail('add "json" to search.formats in its settings.yml');
  if (reply.status >= 400 && body.includes("SUBSCRIPTION_TOKEN_INVALID")) throw fail("it rejected BRAVE_API_KEY");
  if (reply.status >= 400) throw fail(`it answered ${reply.statusLine}: ${oneLine(htmlToText(body))}`);

  function parse<T>(schema: z.ZodType<T>): T {
    const { data } = schema.safeParse(parseJson(body));
    if (!data) throw fail("its answer is not a list of results. Check search.url in config.yaml");
    return data;
  }
  if (provider === "brave") {
    // Brave marks the query's words with tags and escapes the rest.
    return (parse(BraveReply).web?.results ?? [])
      .map(({ url, title, description }) => ({ url, title: htmlToText(title), snippet: htmlToText(description) }));
  }
  const { results, unresponsive_engines: failures } = parse(SearxngReply);
  if (!results.length && failures.length) {
    throw fail(
      `nothing was found, and engines failed (${oneLine(failures.map((parts) => parts.join(": ")).join("; "))})`,
    );
  }
  return results.map(({ url, title, content }) => ({ url, title, snippet: content }));
}

function oneLine(text: string): string {
  const line = text.replace(/[\s\p{Cc}]+/gu, " ").trim();
  return line.length > SNIPPET_CHARS ? `${line.slice(0, SNIPPET_CHARS).toWellFormed()}…` : line;
}
