/** Which tools a model is shown. Each schema costs tokens in every request, and distracts a small model. */
import { parseJson } from "../base/json.ts";
import { count, oneLine } from "../base/text.ts";
import { Args, type ToolCall, type ToolSpec } from "../protocol/conversation.ts";
import type { ModelSize } from "../protocol/events.ts";
import type { PromptNode } from "../protocol/plan.ts";
import type { Offer } from "../run/method.ts";
import { rankTools } from "../tools/mcp/rank.ts";
import { signatureOf, specOf } from "../tools/spec.ts";
import type { Tool, Tools } from "../tools/tool.ts";

/** The two tools by which a model reaches those that it is not shown. */
export const FIND_TOOLS = "find_tools";
export const CALL_TOOL = "call_tool";

/** Up to this many MCP and created tools are all shown. */
const FEW = 8;
/** Of more, a prompt or a look-up gets this many. */
const FITTING = 5;
const PLANNER_DESCRIPTION_CHARS = 300;

/** A conversation's tools are frozen, so one that is found later is called through `CALL_SPEC`. */
const CALL_SPEC: ToolSpec = {
  name: CALL_TOOL,
  description: `Call a tool that ${FIND_TOOLS} gave.`,
  parameters: {
    type: "object",
    properties: { name: { type: "string" }, arguments: { type: "object" } },
    required: ["name", "arguments"],
  },
};

type ResolvedCall = ReturnType<Offer["resolve"]>;

/** A node that names its tools is shown them all, as is any node with `all`. One that is not shown can still be called. */
export function offerFor(tools: Tools, allowed: string[], node: PromptNode, model: ModelSize, all = false): Offer {
  const usable = allowed.flatMap((name) => tools.get(name) ?? []);
  if (node.tools) return { specs: usable.map(specOf), resolve: (call) => call };

  const external = usable.filter(({ name }) => isAdded(tools, name));
  const own = usable.filter((tool) => !external.includes(tool) && !(tool.replacesThinking && model.thinks));
  const shownOwn = all ? own : ownFor(own, node.prompt, model);
  const many = external.length > FEW ? external : [];
  const rare = model.size === "capable" ? own.filter((tool) => !shownOwn.includes(tool)) : [];
  const specs = [
    ...shownOwn.map(specOf).map((spec) => model.size === "capable" ? withoutBounds(spec) : spec),
    ...(many.length > 0 ? rankTools(many, node.prompt, FITTING) : external).map(specOf),
  ];
  if (rare.length + many.length === 0) return { specs, resolve: (call) => call };
  return {
    specs: [...specs, findSpec(rare, many), CALL_SPEC],
    resolve(call) {
      if (call.invalid) return call;
      if (call.name !== FIND_TOOLS) return call.name === CALL_TOOL ? unwrap(call) : call;
      return { ...call, answer: lookUp([...rare, ...many], Object.values(call.args).join(" ")) };
    },
  };
}

/**
 * A capable model can look a rare tool up, and a tiny one is lost among many, so both are shown it only if the task has
 * a word of its name. A small one is not good at looking up, and is shown them all.
 */
function ownFor(own: Tool[], prompt: string, { size }: ModelSize): Tool[] {
  if (size === "small") return own;
  const hasShell = own.some((tool) => tool.shellArgument !== undefined);
  const isRare = (tool: Tool): boolean =>
    Boolean(tool.rare || (size === "tiny" ? tool.steersWork || tool.namedOnly : hasShell && tool.replacesCommand));
  const byName = own.filter(isRare).map((tool) => ({ ...tool, description: "" }));
  const named = rankTools(byName, prompt, FITTING).map(({ name }) => name);
  return own.filter((tool) => !isRare(tool) || named.includes(tool.name));
}

/** The gate checks every call, and says what is wrong with one. So a capable model need not pay for these in each request. */
function withoutBounds(spec: ToolSpec): ToolSpec {
  const isBound = (name: string, value: unknown): boolean =>
    /^(min|max|exclusiveM)/.test(name) && typeof value === "number" ||
    name === "additionalProperties" && value === false;
  return JSON.parse(JSON.stringify(spec, (name, value) => isBound(name, value) ? undefined : value));
}

/** Whether a tool is not built in. One that is gone was not. */
export function isAdded(tools: Tools, name: string): boolean {
  return !tools.has(name) || tools.get(name)?.source !== undefined;
}

function findSpec(rare: Tool[], many: Tool[]): ToolSpec {
  const more = [...rare.map(({ name }) => name), ...many.length > 0 ? [`those of ${sourcesOf(many)}`] : []];
  return {
    name: FIND_TOOLS,
    description: `Look up more tools by keywords: ${more.join(", ")}.`,
    parameters: { type: "object", properties: { query: { type: "string" } }, required: ["query"] },
  };
}

function lookUp(tools: Tool[], query: string): string {
  const found = rankTools(tools, query, FITTING);
  if (found.length === 0) return `No tool fits. Search for one of: ${tools.map(({ name }) => name).join(", ")}`;
  return [`Call one with ${CALL_SPEC.name}:`, ...found.map((tool) => JSON.stringify(specOf(tool)))].join("\n");
}

function unwrap(call: ToolCall): ResolvedCall {
  const { name, arguments: given = {} } = call.args;
  // Models often write a nested object as a string of JSON.
  const args = Args.safeParse(typeof given === "string" ? parseJson(given) : given).data;
  if (typeof name === "string" && args) return { ...call, name, args };
  return { ...call, invalid: `Call it as ${CALL_SPEC.name}(name, arguments), where arguments is an object.` };
}

/** The planner's list of tools. Of many MCP and created tools, it has those that fit the task. */
export function catalogueFor(tools: Tools, task: string): string {
  const own = [...tools.values()].filter(({ name, steersWork }) => !isAdded(tools, name) && !steersWork);
  const external = [...tools.values()].filter(({ name }) => isAdded(tools, name));
  const listed = external.length <= FEW ? external : rankTools(external, task, FEW);
  const rest = external.filter((tool) => !listed.includes(tool));
  return [
    ...own.map((tool) => `- ${signatureOf(tool)}: ${tool.description}`),
    ...listed.map((tool) => `- ${signatureOf(tool)}: ${oneLine(tool.description, PLANNER_DESCRIPTION_CHARS)}`),
    ...rest.length > 0 ? [`A prompt node with no "tools" can find and call more, of ${sourcesOf(rest)}.`] : [],
  ].join("\n");
}

/** Such as "github (90 tools), files (14 tools)". */
function sourcesOf(tools: Tool[]): string {
  const groups = Map.groupBy(tools, (tool) => tool.source);
  return [...groups].map(([source, { length }]) => `${source} (${count(length, "tool")})`).join(", ");
}
