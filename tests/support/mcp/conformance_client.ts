/** What the conformance suite runs as its client: the built product, which adds the suite's server and calls its tools. */
import { installation, LAUNCHER } from "../agentcore.ts";

const CONTEXT = JSON.parse(Deno.env.get("MCP_CONFORMANCE_CONTEXT") ?? "{}");
const SAMPLES = { number: 2, integer: 2, string: "a", boolean: true };

/** The calls that the scenario asks for, or else one of each tool. */
function callsFor(tools) {
  const { toolCalls } = CONTEXT;
  if (toolCalls) return toolCalls.map(({ name, arguments: args }) => ({ tool: `suite__${name}`, args }));
  const echo = tools.find(({ name }) => name === "suite__json_schema_echo");
  if (echo) return [{ tool: echo.name, args: { schema: tools.find((tool) => tool !== echo).parameters } }];
  return tools.map(({ name, parameters: { properties, required = [] } }) => ({
    tool: name,
    args: Object.fromEntries(required.map((key) => [key, SAMPLES[properties[key].type]])),
  }));
}

/** Plays the browser of a user who agrees. Returns what went wrong, or nothing if the login worked. */
async function logIn() {
  const isDocument = Deno.env.get("MCP_CONFORMANCE_SCENARIO") === "auth/basic-cimd";
  const id = isDocument ? "https://conformance-test.local/client-metadata.json" : CONTEXT.client_id;
  const flags = [...id ? ["--client-id", id] : [], ...CONTEXT.client_secret ? ["--client-secret-env", "SECRET"] : []];
  const child = new Deno.Command(LAUNCHER, {
    args: ["mcp", "login", "suite", ...flags],
    clearEnv: true,
    env: { ...site.environment, SECRET: CONTEXT.client_secret ?? "" },
    stderr: "piped",
  }).spawn();
  let said = "";
  for await (const text of child.stderr.pipeThrough(new TextDecoderStream())) {
    said += text;
    const [page] = /^http:\/\/(localhost|127\.0\.0\.1):\S+$/m.exec(text) ?? [];
    if (page) await (await fetch(page)).text();
  }
  return (await child.status).success ? undefined : said;
}

/** Returns what went wrong. */
async function callTools() {
  const tools = await site.json("mcp", "tools");
  const calls = callsFor(tools.filter(({ name }) => !/__(list_resources|read_resource)$/.test(name)));
  if (calls.length === 0) return tools.err;
  const plan = site.plan(calls.map((call, index) => ({ id: `call${index}`, ...call })));
  return (await site.run("run", "--plan", plan, "--yes")).err;
}

using site = installation({
  home: { "config.yaml": JSON.stringify({ mcp_servers: { suite: { url: Deno.args.at(-1), trust: ["*"] } } }) },
});
// Like a user, it logs in when it is told to, and gives up if that does not help.
let said = await callTools();
for (let logins = 0; logins < 2 && said.includes("agentcore mcp login"); logins++) {
  said = await logIn() ?? await callTools();
}
console.error(said);
