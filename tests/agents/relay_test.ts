import assert from "node:assert/strict";
import { openAiApi } from "../../src/agents/gateway/openai.ts";
import { relay } from "../../src/agents/gateway/relay.ts";

const TEXT = '{"choices":[{"delta":{"content":"Grüße"}}]}';
const USAGE = '{"choices":[],"usage":{"prompt_tokens":7,"completion_tokens":3}}';

/** Relays one call to a server that answers with `stream`, a byte at a time. */
async function relayed(stream) {
  const bytes = [...new TextEncoder().encode(stream)].map((byte) => Uint8Array.of(byte));
  await using server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {} },
    () => new Response(ReadableStream.from(bytes), { headers: { "content-type": "text/event-stream" } }),
  );
  let response, usage;
  await relay({
    endpoint: { url: new URL(`http://127.0.0.1:${server.addr.port}`), headers: {} },
    body: {},
    meter: openAiApi.meter({}),
    signal: new AbortController().signal,
    payment: { settle: (counted) => usage = counted },
  }, (answer) => response = answer);
  return { text: await response.text(), input: usage?.input, output: usage?.output };
}

Deno.test("a stream is forwarded and metered the same, however the server lays out its events", async () => {
  const plain = `: ping\n\ndata: ${TEXT}\n\ndata: ${USAGE}\n\ndata: [DONE]\n\n`;
  const layouts = {
    plain,
    crlf: plain.replaceAll("\n", "\r\n"),
    noSpace: plain.replaceAll("data: ", "data:"),
    twoLines: plain.replace('"usage":', '\ndata: "usage":'),
    noLastBlankLine: plain.trimEnd(),
  };
  for (const [name, stream] of Object.entries(layouts)) {
    const expected = { text: `: ping\n\ndata: ${TEXT}\n\ndata: [DONE]\n\n`, input: 7, output: 3 };
    assert.deepEqual(await relayed(stream), expected, name);
  }
});
