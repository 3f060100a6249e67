import assert from "node:assert/strict";
import { ForbiddenError, NotFoundError } from "../../src/base/errors.ts";
import { addMcpServers, listMcpServers, mcpServerTools, removeMcpServer } from "../../src/service/mcp.ts";
import { actingAs } from "../../src/users/users.ts";
import { inProcess } from "../support/service.ts";

const url = "https://example.com/mcp";

Deno.test("programs, variables and trust need an owner, and all else needs sudo", async () => {
  using t = await inProcess();
  const [sudo, user] = ["sudo", "user"].map((role) => actingAs(t.service, { id: role, role, platforms: {} }));
  await addMcpServers(t.service, { program: { command: "x" } });
  const refused = [
    () => addMcpServers(sudo, { a: { command: "x", read_paths: [] } }),
    () => addMcpServers(sudo, { a: { url, headers: { A: "${ANTHROPIC_API_KEY}" } } }),
    () => addMcpServers(sudo, { a: { url, trust: ["*"] } }),
    () => removeMcpServer(sudo, "program"),
    () => addMcpServers(user, { a: { url } }),
    () => listMcpServers(user),
    () => mcpServerTools(user, "program"),
    () => removeMcpServer(user, "program"),
  ];
  for (const attempt of refused) await assert.rejects(attempt, ForbiddenError);

  await addMcpServers(sudo, { a: { url } });
  assert.deepEqual((await listMcpServers(sudo)).map(({ name, runs }) => [name, runs]), [
    ["program", "unconfined"],
    ["a", "remote"],
  ]);
  await removeMcpServer(sudo, "a");
  await assert.rejects(removeMcpServer(sudo, "a"), NotFoundError);
});

Deno.test("no value of env, headers or a URL's query is listed, not even from a server's stderr", async () => {
  using t = await inProcess();
  await addMcpServers(t.service, {
    a: { command: "sh", args: ["-c", "echo bad $API_KEY >&2"], env: { API_KEY: "hunter2-hunter2" } },
    b: { url: "https://me:hunter2@example.com/mcp?k=hunter2", headers: { "X-Team": "hunter2" } },
  });
  await assert.rejects(mcpServerTools(t.service, "a"), /bad \[redacted:API_KEY\]/);
  const listed = await listMcpServers(t.service);
  assert.deepEqual([listed[0].env, listed[1].headers], [["API_KEY"], ["X-Team"]]);
  assert.doesNotMatch(JSON.stringify(listed), /hunter2/);
});

Deno.test("one wrong server stops them all from being added", async () => {
  using t = await inProcess({ home: { "config.yaml": `mcp_servers:\n  a: { url: "${url}" }\n` } });
  const wrong = [
    [{ a: { url } }, /one of that name already/],
    [{ "b__c": { url } }, /name of an MCP server must be/],
    [{ b: { url, command: "x" } }, /either a command or a URL/],
    [{ b: { url, network: [] } }, /network only goes with a command/],
    [{ b: { url: "ftp://x" } }, /url must be a URL/],
    [{ b: { url, headers: { A: "[redacted:A]" } } }, /mask/],
  ];
  for (const [servers, message] of wrong) {
    await assert.rejects(addMcpServers(t.service, { ok: { url }, ...servers }), message);
  }
  assert.equal((await listMcpServers(t.service)).length, 1);
});
