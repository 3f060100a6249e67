/** What the conformance suite runs as its client: the built product, which adds the suite's server and calls its tools. */
import { installation } from "../agentcore.ts";

const SAMPLES = { number: 2, integer: 2, string: "a", boolean: true };

/** The calls that the scenario asks for, or else one of each tool. */
function callsFor(tools) {
  const { toolCalls } = JSON.parse(Deno.env.get("MCP_CONFORMANCE_CONTEXT") ?? "{}");
  if (toolCalls) return toolCalls.map(({ name, arguments: args }) => ({ tool: `suite__${name}`, args }));
  const echo = tools.find(({ name }) => name === "suite__json_schema_echo");
  if (echo) return [{ tool: echo.name, args: { schema: tools.find((tool) => tool !== echo).parameters } }];
  return tools.map(({ name, parameters: { properties, required = [] } }) => ({
    tool: name,
    args: Object.fromEntries(required.map((key) => [key, SAMPLES[properties[key].type]])),
  }));
}

using site = installation({
  home: { "config.yaml": JSON.stringify({ mcp_servers: { suite: { url: Deno.args.at(-1), trust: ["*"] } } }) },
});
const calls = callsFor(await site.json("mcp", "tools"));
if (calls.length > 0) {
  const plan = site.plan(calls.map((call, index) => ({ id: `call${index}`, ...call })));
  console.error((await site.run("run", "--plan", plan, "--yes")).err);
}
