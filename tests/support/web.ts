/** A loopback site that records what it is sent. */
export function serve(respond = () => new Response("hello")) {
  const requests = [];
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    requests.push({ method: request.method, url: request.url, headers: request.headers, body: await request.text() });
    return respond(requests.at(-1));
  });
  const host = `127.0.0.1:${server.addr.port}`;
  return { host, url: `http://${host}/`, requests, [Symbol.asyncDispose]: () => server.shutdown() };
}
