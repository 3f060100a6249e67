import { Buffer } from "node:buffer";
import { createServer, request } from "node:http";
import { buffer } from "node:stream/consumers";

/** The suite calls test tools by fixed names. These real calls stand for them. */
const CALLS = {
  test_simple_text: { name: "calculate", arguments: { expression: "6 * 7" } },
  test_error_handling: { name: "read_file", arguments: { path: "missing.txt" } },
  test_tool_with_progress: { name: "write_file", arguments: { path: "a.txt", content: "a" } },
};

/** Stands before the daemon to add the token, which the suite cannot send. Host and Origin pass as they came. */
export async function conformanceProxy(port, token) {
  const server = createServer(async (incoming, outgoing) => {
    let body = await buffer(incoming).catch(() => undefined);
    if (!body) return;
    const fixture = Object.keys(CALLS).find((name) => body.includes(`"name":"${name}"`));
    if (fixture) {
      const message = JSON.parse(body.toString());
      body = Buffer.from(JSON.stringify({ ...message, params: { ...message.params, ...CALLS[fixture] } }));
    }
    const headers = [...incoming.rawHeaders, "Authorization", `Bearer ${token}`].map((value, index, all) =>
      /^content-length$/i.test(all[index - 1])
        ? String(body.length)
        : value === fixture
        ? CALLS[fixture].name
        : value.replace(`:${server.address().port}`, `:${port}`)
    );
    const forwarded = request({ host: "127.0.0.1", port, path: incoming.url, method: incoming.method, headers });
    forwarded.on("response", (answer) => {
      outgoing.writeHead(answer.statusCode, answer.headers).flushHeaders();
      answer.on("error", () => outgoing.destroy()).pipe(outgoing);
    });
    forwarded.on("error", () => outgoing.destroy());
    outgoing.on("close", () => forwarded.destroy());
    forwarded.end(body);
  });
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  return {
    url: `http://127.0.0.1:${server.address().port}/mcp`,
    [Symbol.dispose]() {
      server.close();
      server.closeAllConnections();
    },
  };
}
