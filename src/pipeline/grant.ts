import { isAgentTool } from "../protocol/agent.ts";
import { ForbiddenError, InputError } from "../protocol/errors.ts";
import type { Grant } from "../protocol/grant.ts";
import { isToolNode, type Origin, type Plan, type PromptNode } from "../protocol/plan.ts";
import { CREATE_TOOL, HOW_TO_ALLOW, isCreated } from "../tools/created/definition.ts";
import { mayWrite } from "../tools/registry.ts";
import type { Run } from "./run.ts";

/** A node that names no tools gets all that can run here, but for what a plan must show: installs and agents. */
export function toolsOf(node: PromptNode, usable: string[]): string[] {
  return node.tools ?? usable.filter((name) => name !== "install_packages" && !isAgentTool(name));
}

/** What the plan needs, within what the flags, the project and the ceiling allow. */
export async function grantFor(run: Run, plan: Plan, origin: Origin): Promise<Grant> {
  const { tools: registry } = run.core;
  const { readOnly, ceiling = {} } = run.view.request;
  const project = run.project();
  const refusal = refusalToCreate(run);
  if (refusal && plan.nodes.some((node) => (isToolNode(node) ? [node.tool] : node.tools)?.includes(CREATE_TOOL))) {
    throw refusal;
  }
  const needed = new Set(plan.nodes.flatMap((node) => [
    ...isToolNode(node) ? [node.tool] : toolsOf(node, [...registry.keys()]),
    ...node.checks.some((check) => "command" in check) ? ["shell"] : [],
  ]));
  // A repair of a model's plan may have to look around first.
  const looks = origin === "planner";
  const tools = [...registry.values()]
    .filter((tool) => needed.has(tool.name) || looks && (tool.effect === "read" || tool.effect === "none"))
    .filter((tool) => isCreated(tool) ? tool.creator === run.view.user : !refusal || tool.name !== CREATE_TOOL)
    .filter((tool) => ceiling.tools?.includes(tool.name) ?? true);
  const write = !readOnly && ceiling.write !== false && tools.some(mayWrite);
  return {
    tools: tools.map((tool) => tool.name),
    hosts: await hostsWithin(await hostsWithin(plan.network, project?.network), ceiling.hosts),
    web: plan.web === "read" && project?.network === undefined && ceiling.web !== false,
    write,
    git: write && plan.git === "write" && ceiling.git !== false,
    // Only the project's own command gets them: code from a model could print one in a form that no redactor knows.
    secrets: origin === "project" ? project?.secrets ?? [] : [],
  };
}

function refusalToCreate({ core, view }: Run): InputError | undefined {
  if (!(view.request.allowToolCreation ?? core.settings.allow_tool_creation)) {
    return new InputError(`The plan uses ${CREATE_TOOL}, which is off. Turn it on with ${HOW_TO_ALLOW}.`);
  }
  const role = core.userOf(view.user)?.role;
  if (role !== "owner" && role !== "sudo") return new ForbiddenError("Creating tools needs the role sudo.");
}

export async function hostsWithin(hosts: string[], limit: string[] | undefined): Promise<string[]> {
  if (!limit || hosts.length === 0) return hosts;
  const { hostMatches } = await import("../../sandbox/egress/allowlist.ts");
  const covers = (pattern: string, host: string): boolean => {
    const [, name = host, port] = /^(.*?):(\d+)$/.exec(host) ?? [];
    return pattern === host || hostMatches(pattern, name, port === undefined ? undefined : Number(port));
  };
  const within = (inner: string[], outer: string[]): string[] =>
    inner.filter((host) => outer.some((pattern) => covers(pattern, host)));
  return [...new Set([...within(hosts, limit), ...within(limit, hosts)])];
}

/** A plan that can only read needs no approval. */
export function onlyReads(grant: Grant): boolean {
  return !grant.write && staysInWorkspace(grant);
}

/** Whether undo can take back all that the plan does without a card of its own. */
export function staysInWorkspace(grant: Grant): boolean {
  return !grant.web && !grant.git && grant.hosts.length === 0 && grant.secrets.length === 0 &&
    !grant.tools.some((name) => name === "install_packages" || name === CREATE_TOOL || isAgentTool(name));
}
