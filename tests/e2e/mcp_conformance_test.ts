/** Every scenario of the official suite is either passed here, or listed in docs/contributing.md with the reason why not. */
import assert from "node:assert/strict";
import { basename, dirname, join } from "node:path";
import { installation } from "../support/agentcore.ts";
import { startDaemon } from "../support/daemon.ts";
import { conformanceProxy } from "../support/mcp/conformance_proxy.ts";
import { peerPath, testWithPeers } from "../support/mcp/peers.ts";
import { slow } from "../support/needs.ts";
import { tempFolder } from "../support/temp.ts";

const REVISIONS = ["2025-11-25", "2026-07-28"];
const TOKEN = "conformance-9f2c41d07be6a3581c4e90d7";
const CLIENT = join(import.meta.dirname, "../support/mcp/conformance_client.ts");
const CONFIG = join(import.meta.dirname, "../../deno.json");
const DOCS = Deno.readTextFileSync(join(import.meta.dirname, "../../docs/contributing.md"));

async function suite(...args) {
  const command = ["run", "-A", "--no-lock", peerPath("conformance/dist/index.js"), ...args];
  const { stdout } = await new Deno.Command(Deno.execPath(), { args: command, cwd: peerPath("../..") }).output();
  return new TextDecoder().decode(stdout);
}

/** Whether the docs list a scenario or a check for this side, where * is any text. */
function excusedIn(side) {
  const rows = DOCS.split("\n").filter((line) => line.startsWith(`| ${side} |`));
  const patterns = rows.flatMap((row) => [...row.split("|")[2].matchAll(/`([^`]+)`/g)]);
  return (name) => patterns.some(([, pattern]) => new RegExp(`^${pattern.replaceAll("*", ".*")}$`).test(name));
}

async function scenariosOf(side) {
  const section = (await suite("list")).split("\n\n").find((text) => text.startsWith(side));
  const isExcused = excusedIn(side);
  return [...section.matchAll(/- (\S+) \[(.*)\]/g)].filter(([, name]) => !isExcused(name))
    .flatMap(([, name, versions]) => {
      // The many login scenarios are slow, so each runs only in the newest revision that has it.
      const revisions = name.startsWith("auth/")
        ? versions.match(/[\d-]{10}$/) ?? []
        : REVISIONS.filter((revision) => versions.includes(revision));
      assert.ok(revisions.length > 0, `${name} is neither run nor listed in the docs`);
      return revisions.map((revision) => ({ name, revision }));
    });
}

function assertPassed(folder, side, { name, revision }) {
  const pattern = new RegExp(`^(server-)?${basename(name)}-\\d{4}-\\d\\d-\\d\\dT`);
  const place = join(revision, dirname(name));
  const result = [...Deno.readDirSync(folder.join(place))].find((entry) => pattern.test(entry.name));
  const checks = JSON.parse(folder.read(join(place, result.name, "checks.json")));
  const isExcused = excusedIn(side);
  const failed = checks.filter(({ id, status }) => ["FAILURE", "WARNING"].includes(status) && !isExcused(id));
  assert.deepEqual(failed, [], `${name} in ${revision}`);
  assert.ok(checks.some(({ status }) => status === "SUCCESS"), `${name} in ${revision} checked nothing`);
}

testWithPeers("/mcp passes the conformance scenarios that apply", async () => {
  using site = installation({ env: { AGENTCORE_API_TOKEN: TOKEN } });
  using results = tempFolder();
  await using daemon = await startDaemon(site);
  using proxy = await conformanceProxy(daemon.port, TOKEN);
  for (const revision of REVISIONS) {
    await suite(
      "server",
      "--url",
      proxy.url,
      "--suite",
      "all",
      "--spec-version",
      revision,
      "-o",
      results.join(revision),
    );
  }
  const scenarios = await scenariosOf("Server");
  assert.equal(scenarios.length, 15);
  for (const scenario of scenarios) assertPassed(results, "Server", scenario);
});

async function assertClientPasses({ auth, count }) {
  using results = tempFolder();
  const command = `${Deno.execPath()} run -A --config ${CONFIG} ${CLIENT}`;
  const scenarios = (await scenariosOf("Client")).filter(({ name }) => name.startsWith("auth/") === auth);
  assert.equal(scenarios.length, count);
  const left = scenarios.values();
  await Promise.all(Array.from({ length: auth ? 3 : 1 }, async () => {
    for (const { name, revision } of left) {
      const where = ["--spec-version", revision, "-o", results.join(revision), "--timeout", "120000"];
      await suite("client", "--command", command, "--scenario", name, ...where);
    }
  }));
  for (const scenario of scenarios) assertPassed(results, "Client", scenario);
}

testWithPeers(
  "the client passes the conformance scenarios that apply",
  () => assertClientPasses({ auth: false, count: 11 }),
);

slow(testWithPeers)(
  "mcp login passes the authorisation scenarios that apply",
  () => assertClientPasses({ auth: true, count: 27 }),
);
