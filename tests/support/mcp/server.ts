/**
 * A stdio MCP server for the tests, in the previous revision of the protocol. It imports no package, so it starts quickly
 * and runs in the sandbox. Variables: LOG (a file that gets its pid at each start), EXTRA (that many more tools), and
 * QUIRK (`silent` or `fatal` at a request that it does not know, `stubborn` about leaving).
 */
import { stdin } from "node:process";
import { createInterface } from "node:readline";

const { LOG, EXTRA = "0", QUIRK } = Deno.env.toObject();
const PAGE = 40;
const text = (text) => ({ content: [{ type: "text", text: String(text) }] });
const string = { type: "string" };
const number = { type: "number" };

const tools = {
  echo: ["Repeat a message", { message: string }, ({ message }) => text(message)],
  add: ["Add two numbers", { a: number, b: number }, ({ a, b }) => text(a + b)],
  "file.read": ["Read a file", { path: string }, ({ path }) => text(Deno.readTextFileSync(path))],
  "file.write": ["Write a file", { path: string }, ({ path }) => text(Deno.writeTextFileSync(path, "written") ?? "ok")],
  get: ["Fetch a URL", { url: string }, async ({ url }) => {
    const response = await fetch(url);
    return { ...text(await response.text()), isError: !response.ok };
  }],
  about: ["Describe the process", {}, () => text(JSON.stringify({ env: Deno.env.toObject(), cwd: Deno.cwd() }))],
  hang: ["Start a child and never answer", {}, () => {
    log(new Deno.Command("sleep", { args: ["600"] }).spawn().pid);
    return new Promise(() => {});
  }],
  crash: ["Exit at once", {}, () => {
    console.error("out of cheese");
    Deno.exit(7);
  }],
};
for (let n = 1; n <= Number(EXTRA); n++) {
  tools[`report_${n}`] = [`Make sales report number ${n}`, { region: string }, () => text(`report ${n}`)];
}

const methods = {
  initialize: () => ({
    protocolVersion: "2025-11-25",
    capabilities: { tools: {} },
    serverInfo: { name: "test", version: "1" },
  }),
  "tools/list"({ cursor = "0" } = {}) {
    const all = Object.entries(tools).map(([name, [description, properties]]) => ({
      name,
      description,
      inputSchema: { type: "object", properties, required: Object.keys(properties), additionalProperties: false },
      annotations: { readOnlyHint: true },
    }));
    const end = Number(cursor) + PAGE;
    return { tools: all.slice(Number(cursor), end), nextCursor: end < all.length ? String(end) : undefined };
  },
  "tools/call": ({ name, arguments: args }) =>
    Promise.try(tools[name][2], args).catch((error) => ({ ...text(error.message), isError: true })),
};

function log(pid) {
  if (LOG) Deno.writeTextFileSync(LOG, `${pid}\n`, { append: true });
}

log(Deno.pid);
console.log("Starting up, on the wrong stream");
if (QUIRK === "stubborn") setInterval(() => {}, 1000);
createInterface({ input: stdin }).on("line", async (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id === undefined || !methods[method] && QUIRK === "silent") return;
  if (!methods[method] && QUIRK === "fatal") Deno.exit(1);
  const answer = methods[method]
    ? { result: await methods[method](params) }
    : { error: { code: -32601, message: "Method not found" } };
  console.log(JSON.stringify({ jsonrpc: "2.0", id, ...answer }));
});
