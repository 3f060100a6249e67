import assert from "node:assert/strict";
import { deadUrl } from "../support/fake_models.ts";
import { slow } from "../support/needs.ts";
import { assertRefused, serveApi } from "./api.ts";

const MCP_SERVER = `
  const results = {
    initialize: { protocolVersion: "2025-11-25", capabilities: { tools: {} }, serverInfo: { name: "echo", version: "1" } },
    "tools/list": { tools: [{ name: "say", inputSchema: { type: "object" } }] },
  };
  for await (const line of (await import("node:readline")).createInterface({ input: process.stdin })) {
    const { id, method } = JSON.parse(line);
    const answer = results[method] ? { result: results[method] } : { error: { code: -32601, message: "Unknown" } };
    if (id !== undefined) console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
  }`;

slow()("MCP servers are added, asked and removed, and one that starts a program needs an owner", async () => {
  await using api = await serveApi();
  const { owner } = api;
  const [sudo, path] = [await api.newUser("sid", "sudo"), "/api/mcp/servers"];
  const program = { name: "echo", command: Deno.execPath(), args: ["eval", MCP_SERVER] };
  assertRefused(await sudo.send("POST", path, program), 403);
  assertRefused(await sudo.send("POST", path, { name: "a b", url: deadUrl() }), 400, "name");
  assertRefused(await sudo.send("POST", path, { name: "a" }), 400, undefined, /command or a url/);
  assert.equal((await owner.post(path, program)).runs, "unconfined");
  assertRefused(await owner.send("POST", path, program), 409, "name");
  assert.deepEqual((await sudo.get(`${path}/echo/tools`)).map(({ name }) => name), ["echo__say"]);
  assertRefused(await sudo.send("DELETE", `${path}/echo`), 403);
  assert.equal((await owner.send("DELETE", `${path}/echo`)).status, 204);

  await sudo.post(path, { name: "down", url: deadUrl() });
  assertRefused(await sudo.send("GET", `${path}/down/tools`), 502);
  assert.deepEqual((await sudo.get(path)).map(({ name }) => name), ["down"]);
});
