/** Which tools a model is shown. Each schema costs tokens in every request, and distracts a small model. */
import { parseJson } from "../../models/json.ts";
import { isAgentTool } from "../../protocol/agent.ts";
import { Args, type ToolCall, type ToolSpec } from "../../protocol/conversation.ts";
import type { PromptNode } from "../../protocol/plan.ts";
import { count, oneLine } from "../../protocol/text.ts";
import { CREATE_TOOL, HOW_TO_ALLOW, isCreated } from "../../tools/created/definition.ts";
import { CALL_TOOL, FIND_TOOLS } from "../../tools/created/reserved.ts";
import { isMcpName, serverPartOf } from "../../tools/mcp/names.ts";
import { rankTools } from "../../tools/mcp/rank.ts";
import { ASKS_TO_REMEMBER } from "../../tools/memory.ts";
import { signatureOf, specOf, type Tools } from "../../tools/registry.ts";
import type { Tool } from "../../tools/tool.ts";

/** Tools that few tasks need, and the words that hint at them. */
const OCCASIONAL: Record<string, RegExp> = {
  convert_units: /\b(convert|units?)\b/i,
  regex_extract: /\b(regex|pattern|extract)/i,
  repair_json: /\bjson\b/i,
  think: /\b(think|reason)\b/i,
  remember: ASKS_TO_REMEMBER,
  recall: /\b(remember|recall|last time|earlier|before|usual|my)\b/i,
  delegate: /\b(delegate|sub-?agents?|in parallel|hand off)\b/i,
  generate_image: /\b(image|picture|photo|draw|logo|illustrat)/i,
  draft_email: /\b(e-?mail|mail|eml)\b/i,
};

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

const NO_CREATION = `${CREATE_TOOL} is not granted here. Only the user can turn it on, with ${HOW_TO_ALLOW}.`;

/** A call for the gate or, with `answer`, one that the offer has answered itself. */
export type Resolved = ToolCall & { answer?: string };

export interface Offer {
  specs: ToolSpec[];
  resolve(call: ToolCall): Resolved;
}

/** A node that names its tools is shown them all. One that is not shown can still be called. */
export function offerFor(tools: Tools, allowed: string[], node: PromptNode, few = true): Offer {
  const named = (names: string[]): Tool[] => names.flatMap((name) => tools.get(name) ?? []);
  const fits = (name: string): boolean => !Object.hasOwn(OCCASIONAL, name) || OCCASIONAL[name]!.test(node.prompt);
  const shown = node.tools || !few ? allowed : allowed.filter(fits);
  const explained = (call: Resolved): Resolved =>
    call.name === CREATE_TOOL && !allowed.includes(CREATE_TOOL) ? { ...call, invalid: NO_CREATION } : call;
  // Only the recorded names decide this, so that a replay resolves each call as the run did.
  const external = shown.filter((name) => isAdded(tools, name));
  if (node.tools || external.length <= FEW) return { specs: named(shown).map(specOf), resolve: explained };

  const own = named(shown.filter((name) => !isAdded(tools, name)));
  const many = named(external);
  return {
    specs: [...[...own, ...rankTools(many, node.prompt, FITTING)].map(specOf), findSpec(many), CALL_SPEC],
    resolve(call) {
      if (call.invalid) return call;
      if (call.name === FIND_TOOLS) return { ...call, answer: lookUp(many, Object.values(call.args).join(" ")) };
      return explained(call.name === CALL_SPEC.name ? unwrap(call) : call);
    },
  };
}

/** Whether a tool is not built in. One that is gone was not. */
export function isAdded(tools: Tools, name: string): boolean {
  return isMcpName(name) || isAgentTool(name) || !tools.has(name) || isCreated(tools.get(name));
}

function findSpec(tools: Tool[]): ToolSpec {
  return {
    name: FIND_TOOLS,
    description: `Search by keywords for more tools than are shown, among those of ${serversIn(tools)}.`,
    parameters: { type: "object", properties: { query: { type: "string" } }, required: ["query"] },
  };
}

function lookUp(tools: Tool[], query: string): string {
  const found = rankTools(tools, query, FITTING);
  if (found.length === 0) return `No tool fits. Search for one of: ${tools.map(({ name }) => name).join(", ")}`;
  return [`Call one with ${CALL_SPEC.name}:`, ...found.map((tool) => JSON.stringify(specOf(tool)))].join("\n");
}

function unwrap(call: ToolCall): Resolved {
  const { name, arguments: given = {} } = call.args;
  // Models often write a nested object as a string of JSON.
  const args = Args.safeParse(typeof given === "string" ? parseJson(given) : given).data;
  if (typeof name === "string" && args) return { ...call, name, args };
  return { ...call, invalid: `Call it as ${CALL_SPEC.name}(name, arguments), where arguments is an object.` };
}

/** The planner's list of tools. Of many MCP and created tools, it has those that fit the task. */
export function catalogueFor(tools: Tools, task: string): string {
  const own = [...tools.values()].filter(({ name }) => !isAdded(tools, name));
  const external = [...tools.values()].filter(({ name }) => isAdded(tools, name));
  const listed = external.length <= FEW ? external : rankTools(external, task, FEW);
  const rest = external.filter((tool) => !listed.includes(tool));
  return [
    ...own.map((tool) => `- ${signatureOf(tool)}: ${tool.description}`),
    ...listed.map((tool) => `- ${signatureOf(tool)}: ${oneLine(tool.description, PLANNER_DESCRIPTION_CHARS)}`),
    ...rest.length > 0 ? [`A prompt node with no "tools" can find and call more, of ${serversIn(rest)}.`] : [],
  ].join("\n");
}

/** Such as "github (90 tools), files (14 tools)". */
function serversIn(tools: Tool[]): string {
  const groups = Map.groupBy(
    tools,
    (tool) => isCreated(tool) ? "earlier runs" : isAgentTool(tool.name) ? "agents" : serverPartOf(tool.name),
  );
  return [...groups].map(([server, { length }]) => `${server} (${count(length, "tool")})`).join(", ");
}
