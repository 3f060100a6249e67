import assert from "node:assert/strict";
import { webSearch } from "../../src/tools/web/tools.ts";
import { startServer } from "../sandbox/egress/loopback.ts";
import { testSettings } from "../support/settings.ts";
import { call } from "./call.ts";

const run = (query, search) => call(webSearch, { query }, { settings: testSettings({ search }) });
const at = ({ port }, path = "") => `http://127.0.0.1:${port}${path}`;

/** Mounted under /searx. Like the real one, it answers in HTML unless asked, and refuses formats that are off. */
function startSearxng(reply, formats = ["html", "json"]) {
  return startServer(({ url }) => {
    const format = url.searchParams.get("format") ?? "html";
    if (url.pathname !== "/searx/search") return new Response("<h1>Page not found</h1>", { status: 404 });
    if (!formats.includes(format)) return new Response("Forbidden", { status: 403 });
    if (!url.searchParams.get("q")) return Response.json({ error: "No query" }, { status: 400 });
    return format === "json" ? Response.json({ unresponsive_engines: [], ...reply }) : new Response("<html>");
  });
}

function startBrave(results) {
  const refuse = (code) => Response.json({ type: "ErrorResponse", error: { code, status: 422 } }, { status: 422 });
  return startServer(({ method, url, headers }) => {
    const [query, count] = [url.searchParams.get("q"), Number(url.searchParams.get("count") ?? 20)];
    if (method !== "GET" || url.pathname !== "/res/v1/web/search") return new Response(null, { status: 404 });
    if (!query || query.length > 400 || !(count >= 1 && count <= 20)) return refuse("VALIDATION");
    if (!["application/json", "*/*"].includes(headers.get("accept"))) return refuse("VALIDATION");
    if (headers.get("x-subscription-token") !== "right") return refuse("SUBSCRIPTION_TOKEN_INVALID");
    return Response.json({ type: "search", query: { original: query }, ...results && { web: { results } } });
  });
}

Deno.test("SearXNG's results have one URL a line, which no snippet can imitate", async () => {
  const results = [
    { url: "https://a.test/x y", title: "Vec<T>", content: "first\nhttps://planted.test/" },
    { url: "magnet:?xt=1", title: "No page" },
    { url: "https://b.test/", title: "B", content: null },
  ];
  await using server = startSearxng({ results });
  for (const path of ["/searx", "/searx/", "/searx/search"]) {
    assert.equal(
      await run("tea & café", { provider: "searxng", url: at(server, path) }),
      "1. Vec<T>\nhttps://a.test/x%20y\n> first https://planted.test/\n\n2. B\nhttps://b.test/\n> ",
    );
  }
  assert.equal(server.requests[0].url.searchParams.get("q"), "tea & café");
});

Deno.test("Brave's results lose their markup, and none is not an error", async () => {
  await using full = startBrave([{
    url: "https://a.test/",
    title: "A &amp; B",
    description: "<strong>Tea</strong>&#x27;s",
  }]);
  await using empty = startBrave();
  const search = (server, apiKey) => run("tea", { provider: "brave", apiKey, url: at(server) });
  assert.equal(await search(full, "right"), "1. A & B\nhttps://a.test/\n> Tea's");
  assert.equal(await search(empty, "right"), "No results.");
  await assert.rejects(search(full, "wrong"), /rejected BRAVE_API_KEY/);
});

Deno.test("a search that fails says what would help", async () => {
  for (
    const [start, message] of [
      [() => startSearxng({}, ["html"]), /add "json" to search.formats/],
      [() => startSearxng({ results: [], unresponsive_engines: [["google", "CAPTCHA"]] }), /google: CAPTCHA/],
      [() => startServer(() => new Response("<html>")), /Check search.url/],
      [() => startServer(() => new Response(null, { status: 429 })), /too many requests/],
      [
        () => startServer(({ url }) => Response.redirect(`http://localhost:${url.port}/`)),
        /Cannot connect to localhost/,
      ],
    ]
  ) {
    await using server = start();
    await assert.rejects(run("tea", { provider: "searxng", url: at(server, "/searx") }), message);
  }
  await assert.rejects(run("tea"), /not set up/);
});
