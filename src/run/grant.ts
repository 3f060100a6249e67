/** The grant is the most that a run may do: what its plan needs, within the flags, the project and the user's role. */
import { join } from "node:path";
import { hostMatches } from "../../sandbox/egress/hosts.ts";
import { InputError } from "../base/errors.ts";
import type { Grant } from "../protocol/grant.ts";
import { isToolNode, type Plan, type PromptNode } from "../protocol/plan.ts";
import { shell } from "../tools/shell/tools.ts";
import { mayWrite, type Tool, type Tools } from "../tools/tool.ts";
import type { Policy } from "./policy.ts";
import type { Run } from "./run.ts";

/** A node that names no tools gets all that can be used here, apart from those that a plan must name. */
export function toolsOf(node: PromptNode, usable: string[], tools: Tools): string[] {
  return node.tools ?? usable.filter((name) => !tools.get(name)?.namedOnly);
}

/** Those that a plan must name can still be asked for in such a node, if a person will see each call. */
export function toolsOnApproval(node: PromptNode, usable: string[], tools: Tools): string[] {
  return node.tools ? [] : usable.filter((name) => tools.get(name)?.namedOnly && tools.get(name)?.mustBeSeen);
}

/** The tools that the plan calls or lists by name. */
export function toolsNamedIn(plan: Plan | undefined): string[] {
  return plan?.nodes.flatMap((node) => isToolNode(node) ? [node.tool] : node.tools ?? []) ?? [];
}

export function grantFor(run: Run, plan: Plan, policy: Policy): Grant {
  const { readOnly, ceiling = {} } = run.options;
  const project = run.project();
  const tools = neededTools(run, plan, policy).filter(({ name }) => ceiling.tools?.includes(name) ?? true);
  const write = !readOnly && ceiling.write !== false && tools.some(mayWrite);
  return {
    tools: tools.map((tool) => tool.name),
    hosts: hostsWithin(hostsWithin(plan.network, project?.network), ceiling.hosts),
    web: plan.web === "read" && project?.network === undefined && ceiling.web !== false,
    write,
    git: write && plan.git === "write" && ceiling.git !== false,
    secrets: policy.getsSecrets ? project?.secrets ?? [] : [],
  };
}

/** Throws if the plan names a tool that refuses this run. */
function neededTools(run: Run, plan: Plan, policy: Policy): Tool[] {
  const { tools } = run.service;
  for (const name of new Set(toolsNamedIn(plan))) {
    const refusal = tools.get(name)?.refusal?.(run);
    if (refusal) throw refusal;
  }
  const needed = new Set(plan.nodes.flatMap((node) => [
    ...isToolNode(node) ? [node.tool] : toolsOf(node, [...tools.keys()], tools),
    ...node.checks.some((check) => "command" in check) ? [shell.name] : [],
  ]));
  const helpsRepair = ({ effect }: Tool): boolean => policy.repairsCalls && (effect === "read" || effect === "none");
  return [...tools.values()].filter((tool) => (needed.has(tool.name) || helpsRepair(tool)) && !tool.refusal?.(run));
}

/** The hosts that both lists cover. No `limit` covers all. */
export function hostsWithin(hosts: string[], limit: string[] | undefined): string[] {
  if (!limit) return hosts;
  const covers = (pattern: string, host: string): boolean => {
    const [, name = host, port] = /^(.*?):(\d+)$/.exec(host) ?? [];
    return pattern === host || hostMatches(pattern, name, port === undefined ? undefined : Number(port));
  };
  const within = (inner: string[], outer: string[]): string[] =>
    inner.filter((host) => outer.some((pattern) => covers(pattern, host)));
  return [...new Set([...within(hosts, limit), ...within(limit, hosts)])];
}

/** Whether undo can take back all that the grant allows without a card of its own. */
export function staysInWorkspace(grant: Grant, tools: Tools): boolean {
  return !grant.web && !grant.git && grant.hosts.length === 0 && grant.secrets.length === 0 &&
    !grant.tools.some((name) => tools.get(name)?.beyondUndo);
}

/** The values of the granted secrets. Throws `InputError` if one is not set. */
export function secretValues({ service, view }: Run, { secrets }: Grant): Record<string, string> {
  const { env, home } = service.settings;
  return Object.fromEntries(secrets.map((name) => {
    if (env[name]) return [name, env[name]];
    throw new InputError(`Project ${view.project} needs the secret ${name}. Set it in ${join(home, ".env")}.`);
  }));
}
