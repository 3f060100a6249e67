/** A company's network on loopback: its own certificate authority, and a proxy that alone knows the outside names. */
import { createServer, request } from "node:http";
import { connect } from "node:net";
import { tempFolder } from "./temp.ts";

export const OUTSIDE = "outside.test";
const KEY = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
const LOGIN = "me:p@ss-word";

/** `handle` answers for the site, over http and https. The proxy leads every request there, and logs it in `seen`. */
export async function companyNetwork(handle) {
  const folder = tempFolder();
  const openssl = (args) => new Deno.Command("openssl", { args: args.split(" "), cwd: folder.path }).output();
  await openssl(`${KEY} -keyout ca.key -out ca.pem -subj /CN=Company`);
  await openssl(
    `${KEY} -keyout site.key -out site.pem -subj /CN=site -CA ca.pem -CAkey ca.key ` +
      `-addext basicConstraints=CA:FALSE -addext subjectAltName=DNS:localhost,DNS:${OUTSIDE}`,
  );
  const [cert, key] = ["site.pem", "site.key"].map((name) => Deno.readTextFileSync(folder.join(name)));
  const place = { hostname: "127.0.0.1", port: 0, onListen() {} };
  const [plain, secure] = [Deno.serve(place, handle), Deno.serve({ ...place, cert, key }, handle)];

  const seen = [];
  const sockets = new Set();
  function admits({ method, url, headers }) {
    seen.push(`${method} ${url}`);
    return headers["proxy-authorization"] === `Basic ${btoa(LOGIN)}`;
  }
  const proxy = createServer((incoming, outgoing) => {
    if (!admits(incoming)) return outgoing.writeHead(407).end();
    const options = { host: "127.0.0.1", port: plain.addr.port, path: new URL(incoming.url).pathname, agent: false };
    request(options, (answer) => answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers))).end();
  }).on("connect", (incoming, client) => {
    if (!admits(incoming)) return client.end("HTTP/1.1 407 Proxy Authentication Required\r\n\r\n");
    const server = connect(secure.addr.port, "127.0.0.1").on("error", () => client.destroy());
    sockets.add(server);
    client.write("HTTP/1.1 200 OK\r\n\r\n");
    client.pipe(server).pipe(client);
  }).on("connection", (socket) => sockets.add(socket.on("error", () => {})));
  await new Promise((resolve) => proxy.listen(0, "127.0.0.1", resolve));

  const address = `127.0.0.1:${proxy.address().port}`;
  const url = `http://${LOGIN.replace("@", "%40")}@${address}`;
  return {
    seen,
    address,
    authority: folder.join("ca.pem"),
    secureUrl: `https://localhost:${secure.addr.port}`,
    env: { HTTP_PROXY: url, HTTPS_PROXY: url },
    async [Symbol.asyncDispose]() {
      sockets.forEach((socket) => socket.destroy());
      await Promise.all([new Promise((resolve) => proxy.close(resolve)), plain.shutdown(), secure.shutdown()]);
      folder[Symbol.dispose]();
    },
  };
}
