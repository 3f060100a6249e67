import assert from "node:assert/strict";
import { listMcpServers, mcpResources, mcpServerTools } from "../../../src/service/mcp.ts";
import { textOf } from "../../../src/tools/mcp/content.ts";
import { call } from "../../support/agentcore.ts";
import { fakeAnthropic, fakeOllama, fakeOpenAi } from "../../support/fake_models.ts";
import { hostedServer } from "../../support/mcp/hosted.ts";
import { withServers } from "../../support/mcp/peers.ts";
import { slow } from "../../support/needs.ts";
import { inProcess, lastText } from "../../support/service.ts";

const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
const DIRECT = { mode: "direct", audit: false };
const text = (text) => ({ type: "text", text });
const tool = (name, properties = {}, rest = {}) => ({ name, inputSchema: { type: "object", properties }, ...rest });
const homeWith = ({ url }) => withServers({ s: { url, trust: ["*"] } });

for (const modern of [false, true]) {
  Deno.test(`a malformed tool is repaired or left out alone, in the ${modern ? "current" : "previous"} revision`, async () => {
    const pages = [
      { tools: [null, tool("good"), { name: "text", inputSchema: "none" }, { name: "bare" }], nextCursor: "1" },
      {
        tools: [tool("odd", {}, { description: null, annotations: 1, outputSchema: { $ref: "#/none" } }), tool("good")],
      },
    ];
    await using server = hostedServer({
      "tools/list": ({ cursor = 0 }) => pages[cursor],
      "tools/call": ({ name }) => ({ content: [text(name)] }),
    }, { modern });
    using t = await inProcess({ home: homeWith(server) });
    assert.deepEqual((await mcpServerTools(t.service, "s")).map(({ name }) => name), ["s__bare", "s__good", "s__odd"]);
    const [{ left_out, protocol }] = await listMcpServers(t.service);
    assert.match(left_out.join(" "), /it has no name.*The tool text is left out/);
    assert.equal(protocol, modern ? "2026-07-28" : "2025-11-25");
    assert.equal((await t.start([{ id: "a", tool: "s__odd", args: {} }])).answer, "odd");
  });
}

slow()("odd schemas suit each provider, and the server gets its own names and types", async () => {
  const properties = { "page[size]": { type: "integer" }, tags: { type: "array" } };
  const received = [];
  await using server = hostedServer({
    "tools/list": () => ({ tools: [tool("search", properties)] }),
    "tools/call": (params) =>
      received.push(params.arguments) && { content: [text("Found")], structuredContent: { n: 7 } },
  });
  for (const fake of [fakeAnthropic, fakeOpenAi, fakeOllama]) {
    await using provider = fake((request) => {
      if (request.messages.at(-1).role === "tool") return lastText(request);
      const size = /"(page[^"]*size[^"]*)"/.exec(JSON.stringify(request.body.tools))[1];
      return call("s__search", { [size]: "5", tags: '["a"]' });
    });
    using t = await inProcess({ home: homeWith(server), servers: [provider] });
    const { answer, error } = await t.start("Search", DIRECT);
    assert.match(answer || error, /Found\n{"n":7}/);
    assert.deepEqual(received.splice(0), [{ "page[size]": 5, tags: ["a"] }]);
  }
});

Deno.test("structured content is added unless the text says the same", async () => {
  const cases = [
    [[], { a: 1 }, '{"a":1}'],
    [[text("1 row")], { rows: [1] }, '1 row\n{"rows":[1]}'],
    [[text('{ "b": 2, "a": 1 }')], { a: 1, b: 2 }, '{ "b": 2, "a": 1 }'],
    [[text("words")], { content: "words" }, "words"],
    [[text("1"), text("2")], { result: [1, 2] }, "1\n2"],
  ];
  for (const [content, structuredContent, expected] of cases) {
    assert.equal(await textOf({ content, structuredContent }), expected);
  }
});

Deno.test("pictures reach a model that sees, and one that does not is told so", async () => {
  const image = (data) => ({ type: "image", mimeType: "image/png", data });
  const embedded = { type: "resource", resource: { uri: "a:b", mimeType: "image/png", blob: PNG } };
  await using server = hostedServer({
    "tools/list": () => ({ tools: [tool("shot")] }),
    "tools/call": () => ({ content: [image(PNG), image("AAAA"), embedded] }),
  });
  for (const vision of [true, false]) {
    const models = [{ name: "qwen3.5:4b", parameters: 9e9, vision }];
    await using ollama = fakeOllama([call("s__shot", {}), "Red."], { models });
    using t = await inProcess({ home: homeWith(server), servers: [ollama] });
    assert.equal((await t.start("Look", DIRECT)).status, "done");
    const { body, messages } = ollama.requests[1];
    assert.equal(body.messages.flatMap(({ images = [] }) => images).length, vision ? 2 : 0);
    assert.match(JSON.stringify(messages), vision ? /Shown here.*is not a PNG.*Shown here/ : /cannot see pictures/);
  }
});

Deno.test("resources are listed and read as untrusted text, under a name that no tool has", async () => {
  await using server = hostedServer({
    "tools/list": () => ({ tools: [tool("list_resources")] }),
    "resources/list": ({ cursor }) =>
      cursor
        ? { resources: [{ uri: "note://2", name: "Two" }] }
        : { resources: [{ uri: "note://1", name: "One" }], nextCursor: "n" },
    "resources/read": ({ uri }) => uri === "note://1" && { contents: [{ uri, text: "Buy quinces" }] },
  });
  using t = await inProcess({ home: homeWith(server) });
  const run = await t.start([
    { id: "list", tool: "s__mcp_list_resources", args: {} },
    { id: "read", tool: "s__read_resource", args: { uri: "note://1" } },
  ]);
  assert.deepEqual(run.nodes.map(({ output }) => output), ["note://1  One\nnote://2  Two", "Buy quinces"]);
  assert.deepEqual((await t.entries(run, "tool.finished")).map(({ untrusted }) => untrusted), [true, true]);
  const { signal } = new AbortController();
  assert.equal(await mcpResources(t.service, "s", "note://1", signal), "Buy quinces");
  await assert.rejects(
    mcpResources(t.service, "s", "note://3", signal),
    /Cannot call read_resource on the MCP server s/,
  );
});
