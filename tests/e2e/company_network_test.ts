/** Deno reads proxies and certificates once for each process, so these run the built product. */
import assert from "node:assert/strict";
import { launchOf } from "../../src/daemon/service_files.ts";
import { installation, shell, testWithShell } from "../support/agentcore.ts";
import { companyNetwork, OUTSIDE } from "../support/company_network.ts";
import { fakeOllama } from "../support/fake_models.ts";
import { slow, testNeeding, works } from "../support/needs.ts";

const test = testNeeding("openssl", works("openssl", "version"));
const ASK = [{ id: "ask", prompt: "Say hello" }];
const fetching = (id, url) => ({ id, tool: "http_fetch", args: { url } });
const dotenv = (env) => ({ ".env": Object.entries(env).map(([name, value]) => `${name}=${value}\n`).join("") });

const answer = ({ method }) =>
  method === "POST"
    ? Response.json({ choices: [{ message: { content: "Hello from inside" }, finish_reason: "stop" }] })
    : new Response("A page");

test("a model on loopback is never reached through a proxy", async () => {
  await using network = await companyNetwork(answer);
  await using ollama = fakeOllama(() => "Hello");
  using site = installation({ servers: [ollama], env: { ...network.env, no_proxy: "other.test" } });
  const { out } = await site.run("run", "--plan", site.plan(ASK), "--local-only", "--no-audit", "--yes");
  assert.match(out, /Hello/);
  assert.deepEqual(network.seen, []);
});

slow(test)("a private authority is trusted once it is named, and until then the error says so", async () => {
  await using network = await companyNetwork(answer);
  using site = installation({ env: { OPENAI_BASE_URL: network.secureUrl, OPENAI_MODEL: "own" } });
  const run = (nodes, env) =>
    site.start(["run", "--plan", site.plan(nodes), "--no-audit", "--yes", "--allow-host", "localhost"], { env })
      .finished;
  const page = [fetching("page", network.secureUrl)];

  for (const nodes of [ASK, page]) assert.match((await run(nodes)).err, /certificate.*SSL_CERT_FILE/s);
  assert.match((await run(ASK, { SSL_CERT_FILE: "/no/such.pem" })).err, /certificate.*SSL_CERT_FILE/s);
  assert.match((await run(ASK, { SSL_CERT_FILE: network.authority })).out, /Hello from inside/);
  site.home.write("ca.pem", Deno.readFileSync(network.authority));
  site.home.write(".env", "SSL_CERT_FILE=ca.pem\n");
  assert.match((await run(ASK)).out, /Hello from inside/);
  assert.match((await run(page)).out, /A page/);
});

slow(test)("models and the web tools go out through the proxy in .env", async () => {
  await using network = await companyNetwork(answer);
  const server = { OPENAI_BASE_URL: `https://${OUTSIDE}`, OPENAI_MODEL: "own" };
  using site = installation({ home: dotenv({ ...network.env, ...server, SSL_CERT_FILE: network.authority }) });
  const nodes = [...ASK, fetching("secure", `https://${OUTSIDE}/a`), fetching("plain", `http://${OUTSIDE}/b`)];
  const flags = ["--no-audit", "--yes", "--allow-host", OUTSIDE];
  const run = await site.json("run", "--plan", site.plan(nodes), ...flags);
  assert.deepEqual(run.nodes.map(({ status }) => status), ["done", "done", "done"], JSON.stringify(run));
  assert.deepEqual(new Set(network.seen), new Set([`CONNECT ${OUTSIDE}:443`, `GET http://${OUTSIDE}/b`]));

  const env = { HTTPS_PROXY: `http://${network.address}` };
  const { err } = await site.start(["run", "--plan", site.plan([nodes[1]]), ...flags], { env }).finished;
  assert.match(err, /the proxy at .* 407/s);
});

slow(testWithShell)("a command goes out through the proxy, but only to a granted host", async () => {
  await using network = await companyNetwork(answer);
  using site = installation({ env: network.env, files: { "ca.pem": Deno.readTextFileSync(network.authority) } });
  const curl =
    `curl -s --cacert ca.pem https://${OUTSIDE}/a http://${OUTSIDE}/b http://other.test/; env | grep -c word`;
  const plan = site.plan([shell("get", `${curl}; true`)]);
  const { out } = await site.run("run", "--plan", plan, "--no-audit", "--yes", "--allow-host", OUTSIDE);
  assert.match(out, /A pageA pageCannot connect to other.test:80: this run was not granted that host.*\n0/);
  assert.deepEqual(network.seen, [`CONNECT ${OUTSIDE}:443`, `GET http://${OUTSIDE}/b`]);
});

Deno.test("the daemon's service keeps the path of the authority, and not the proxy's password", () => {
  const shell = { SSL_CERT_FILE: "/etc/company.pem", HTTPS_PROXY: "http://me:password@proxy.test" };
  const { env } = launchOf("/home/me/.agentcore", ["/bin/agentcore"], shell);
  assert.deepEqual([env.SSL_CERT_FILE, env.HTTPS_PROXY], ["/etc/company.pem", undefined]);
});
