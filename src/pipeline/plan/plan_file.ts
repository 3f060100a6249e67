/** Plans as text. Every error says how to correct the plan, since the planner is sent them too. */

import * as z from "zod";
import { InputError } from "../../base/errors.ts";
import { isObject } from "../../base/json.ts";
import { didYouMean } from "../../base/suggest.ts";
import { Host, Text } from "../../config/fields.ts";
import { type Input, type Path, quote, refuse, valueAt } from "../../config/input.ts";
import { validate, validatePart } from "../../config/validate.ts";
import { formatYaml, parseYaml } from "../../config/yaml.ts";
import { Args } from "../../protocol/conversation.ts";
import { findCycle, referencesIn, stringsIn } from "../../protocol/graph.ts";
import { type Check, isToolNode, NODE_ID, type Plan, type PlanNode } from "../../protocol/plan.ts";
import { dropEmptyFields, extractPlan } from "./plan_answer.ts";

export interface PlanOptions {
  /** The file's name in errors. */
  name: string;
  tools: ReadonlyMap<string, { parameters: z.ZodType }>;
  /** The text is a model's answer. */
  lenient?: boolean;
  /** Names that references may use beside those of nodes. */
  values?: string[];
}

interface PlanReading {
  input: Input;
  tools: PlanOptions["tools"];
  values: string[];
  /** Each id's place in the list. */
  ids: Map<string, number>;
}

const MAX_NODES = 10_000;
const EXAMPLE = '{"goal": "...", "nodes": [{"id": "first", "prompt": "..."}]}';

/** Like a reference, but with any field after the id. */
const NEAR_REFERENCE = /\{\{\s*([A-Za-z0-9_][\w-]*)(\.[\w.-]+)?\s*\}\}/g;

const Filled = z.string().regex(/\S/, "must not be empty");

export const WrittenCheck = z.object({ file: Filled, contains: z.string().min(1), command: Filled }).partial().refine(
  (check) => Object.keys(check).length === 1,
  "must have exactly one of file, contains and command. Make each check an item of its own",
);

const WrittenNode = z.object({
  id: Text.max(200).regex(NODE_ID, "must be one word of letters, digits, _ and -, such as fetch_prices"),
  tool: Text.optional(),
  args: Args.optional(),
  prompt: Filled.optional(),
  tools: z.array(Text).optional(),
  profile: Text.optional(),
  needs: z.array(Text).default([]),
  checks: z.array(WrittenCheck).default([]),
  risk: z.literal("high").optional(),
});
type WrittenNode = z.infer<typeof WrittenNode>;

const WrittenPlan = z.object({
  goal: z.string().default(""),
  network: z.array(Host).default([]),
  web: z.literal("read").optional(),
  git: z.literal("write").optional(),
  nodes: z.array(WrittenNode).default([]),
});

/** Reads YAML or JSON, and throws `InputError` at the first fault. */
export function parsePlan(text: string, { name, tools, lenient, values = [] }: PlanOptions): Plan {
  const source = lenient ? extractPlan(text) : text;
  if (source === undefined) {
    throw new InputError(`${name}:1: There is no plan here. Answer with only a plan: ${EXAMPLE}`);
  }
  const input = parseYaml(source, name);
  if (!isObject(input.data)) refuse(input, [], `A plan is a map with a list of nodes, as in ${EXAMPLE}`);
  if (Array.isArray(input.data.nodes) && input.data.nodes.length > MAX_NODES) {
    refuse(input, ["nodes"], `The plan has ${input.data.nodes.length} nodes, and the limit is 10,000.`);
  }
  if (lenient) dropEmptyFields(input.data);

  const written = validate(WrittenPlan, input);
  if (written.nodes.length === 0) {
    refuse(input, ["nodes"], `The plan has no nodes. Give at least one, as in ${EXAMPLE}`);
  }
  if (!Array.isArray(input.data.nodes)) refuse(input, ["nodes"], 'nodes must be a list. Start each node with "- id:".');
  const reading = { input, tools, values, ids: indexIds(written.nodes, input) };
  const nodes = written.nodes.map((node, index) => readNode(node, ["nodes", index], reading));
  refuseCycle(nodes, reading);
  return { ...written, nodes };
}

/** YAML that `parsePlan` reads back as the same plan. */
export function formatPlan({ goal, network, web, git, nodes }: Plan): string {
  const unlessEmpty = <T extends object>(value: T): T | undefined => Object.keys(value).length > 0 ? value : undefined;
  return formatYaml({
    goal: goal || undefined,
    network: unlessEmpty(network),
    web,
    git,
    nodes: nodes.map((node) => ({
      id: node.id,
      ...isToolNode(node)
        ? { tool: node.tool, args: unlessEmpty(node.args) }
        : { prompt: node.prompt, tools: node.tools, profile: node.profile },
      needs: unlessEmpty(node.needs),
      checks: unlessEmpty(node.checks),
      risk: node.risk,
    })),
  });
}

function indexIds(nodes: WrittenNode[], input: Input): Map<string, number> {
  const ids = new Map<string, number>();
  for (const [index, { id }] of nodes.entries()) {
    if (ids.has(id)) {
      refuse(input, ["nodes", index, "id"], `The id ${quote(id)} is used twice. Give each node its own.`);
    }
    ids.set(id, index);
  }
  return ids;
}

function readNode(node: WrittenNode, path: Path, reading: PlanReading): PlanNode {
  const { id, tool, args = {}, prompt, tools, profile, checks, risk } = node;
  const { input } = reading;
  const fail = (key: string, problem: string): never => refuse(input, [...path, key], `Node ${quote(id)} ${problem}`);
  const common = { id, needs: listNeeds(node, path, reading), checks: checks as Check[], ...risk && { risk } };
  if (prompt !== undefined) {
    if (tool) {
      fail("prompt", "has both a tool and a prompt. Keep tool and args for one exact call, or the prompt for a model.");
    }
    if (Object.keys(args).length > 0) fail("args", "has args, which only go with a tool. Put them in the prompt.");
    tools?.forEach((name, index) => findTool(name, [...path, "tools", index], reading));
    return { ...common, prompt, ...tools && { tools }, ...profile && { profile } };
  }
  if (!tool) return fail("id", "has neither a tool nor a prompt. Give it tool and args, or a prompt.");
  if (tools?.length) fail("tools", "has a tools list, which only goes with a prompt. Remove it.");
  if (profile) fail("profile", "has a profile, which only goes with a prompt. Remove it.");
  const { parameters } = findTool(tool, [...path, "tool"], reading);
  const isKnownLater = (value: unknown): boolean => typeof value === "string" && referencesIn(value).length > 0;
  return { ...common, tool, args: validatePart(parameters, input, [...path, "args"], isKnownLater) as Args };
}

function findTool(name: string, path: Path, { input, tools }: PlanReading): { parameters: z.ZodType } {
  const tool = tools.get(name);
  if (tool) return tool;
  const remedy = didYouMean(name, tools.keys()) || ` The tools are: ${[...tools.keys()].join(", ")}.`;
  refuse(input, path, `Unknown tool ${quote(name)}.${remedy}`);
}

/** Those that the node lists, then those that its references imply. */
function listNeeds(node: WrittenNode, path: Path, { input, ids, values }: PlanReading): string[] {
  const needs = new Set<string>();
  const need = (id: string, place: Path, wording: string): void => {
    if (ids.has(id)) return void needs.add(id);
    const remedy = didYouMean(id, [...ids.keys()].filter((other) => other !== node.id)) ||
      " Add that node, or name another.";
    refuse(input, place, `Node ${quote(node.id)} ${wording} ${quote(id)}, but no node has that id.${remedy}`);
  };
  node.needs.forEach((id, index) => need(id, [...path, "needs", index], "needs"));
  for (const key of ["args", "prompt", "checks"]) {
    for (const { text, path: place } of stringsIn(valueAt(node, [key]), [...path, key])) {
      for (const [written, id = "", field = ".file"] of text.matchAll(NEAR_REFERENCE)) {
        if (values.includes(id) && !ids.has(id)) {
          const earlier = field.slice(1).replace(/(^|\.)file$/, "");
          if (id !== "previous" || !earlier || ids.has(earlier)) continue;
          refuse(input, place, `${written} names no node.${didYouMean(earlier, [...ids.keys()])}`);
        }
        if (field === ".file") {
          if (key !== "checks" || id !== node.id) need(id, place, "refers to");
        } else if (ids.has(id)) {
          refuse(
            input,
            place,
            `${written} is not a reference. Write {{${id}}} for the output, or {{${id}.file}} for a file of it.`,
          );
        }
      }
    }
  }
  return [...needs];
}

function refuseCycle(nodes: PlanNode[], { input, ids }: PlanReading): void {
  const cycle = findCycle(nodes);
  if (!cycle) return;
  const shown = cycle.length > 12 ? [...cycle.slice(0, 6), `(${cycle.length - 9} more)`, ...cycle.slice(-3)] : cycle;
  const remedy = "Each of these needs the next, so none can start. Remove one of the needs or references.";
  refuse(input, ["nodes", ids.get(cycle[0]!)!, "needs"], `The plan has a cycle: ${shown.join(" -> ")}. ${remedy}`);
}
