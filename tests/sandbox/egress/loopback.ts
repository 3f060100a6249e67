import { createEgress } from "../../../sandbox/egress/allowlist.ts";

/** A server on loopback that records what it gets. Declare it with `await using`. */
export function startServer(handler, tls = {}) {
  const requests = [];
  const stop = new AbortController();
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {}, ...tls }, async (request) => {
    const { method, url, headers } = request;
    const seen = { method, url: new URL(url), headers, body: await request.text() };
    requests.push(seen);
    return handler(seen, stop.signal);
  });
  const { port } = server.addr;
  return { port, requests, [Symbol.asyncDispose]: () => (stop.abort(), server.shutdown()) };
}

/** Grants `privateHosts`, with every name leading to loopback and no real DNS. */
export function loopbackEgress(...privateHosts) {
  return createEgress({ hosts: [], privateHosts, lookup: () => Promise.resolve(["127.0.0.1"]) });
}

/** A self-signed certificate for site.test, in `folder`. Needs openssl. */
export function makeCertificate(folder) {
  const args = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -keyout key.pem -out cert.pem
    -subj /CN=site.test -addext subjectAltName=DNS:site.test -addext basicConstraints=critical,CA:FALSE`.split(/\s+/);
  new Deno.Command("openssl", { args, cwd: folder.path }).outputSync();
  return { cert: folder.read("cert.pem"), key: folder.read("key.pem") };
}

/** Runs a program with no variables but PATH and `env`, and gives all that it printed. */
export async function outputOf(command, args, env) {
  const options = { args, clearEnv: true, env: { PATH: Deno.env.get("PATH"), NO_COLOR: "1", ...env } };
  const { stdout, stderr } = await new Deno.Command(command, options).output();
  return await new Blob([stdout, stderr]).text();
}
