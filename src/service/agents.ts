/** Packaged agents: looking one over, approving it, and talking to it in a run. */
import { resolve } from "node:path";
import { entryAt } from "../../sandbox/paths.ts";
import { isPrivateHost } from "../../sandbox/egress/hosts.ts";
import { backendFor, unkeptLimits } from "../agents/backend.ts";
import type { Caller } from "../agents/conversation.ts";
import { describeAgent } from "../agents/describe.ts";
import { fetchAgent, isSource, type Wanted } from "../agents/fetch.ts";
import { describeProviders } from "../agents/gateway/providers.ts";
import { MANIFEST } from "../agents/manifest.ts";
import type { Package } from "../agents/package.ts";
import { type Agent, AgentStore } from "../agents/store.ts";
import { conversationTool } from "../agents/tools.ts";
import type { Settings } from "../config/settings.ts";
import { parseSpec } from "../models/spec.ts";
import { chooseWorkspace } from "../pipeline/classify/classify.ts";
import { sandboxSettingsFor } from "../pipeline/run.ts";
import { CONVERSATION } from "../protocol/agent.ts";
import { closing } from "../protocol/closing.ts";
import { InputError } from "../protocol/errors.ts";
import type { RunRequest } from "../protocol/request.ts";
import type { RunView } from "../protocol/run_view.ts";
import { didYouMean } from "../protocol/suggest.ts";
import type { Watch } from "./drive.ts";
import { requireRole } from "./roles.ts";
import type { Service } from "./service.ts";
import { startRun } from "./start.ts";

export interface Approver {
  signal: AbortSignal;
  onProgress(text: string): void;
  /** `why` says why it is asked. Only a person's answer opens the private hosts that an agent declares. */
  ask(question: { why: string; lines: string[] }): Promise<"person" | "flag" | undefined>;
}

export function agentStore(service: Service): AgentStore {
  requireRole(service, "owner", "Using packaged agents");
  return new AgentStore(service.settings.home);
}

/** The agent, once it is approved as it now is. Returns nothing if it is not. */
export async function admitAgent(
  service: Service,
  wanted: Wanted,
  request: RunRequest,
  approver: Approver,
): Promise<Agent | undefined> {
  const store = agentStore(service);
  if (request.model !== undefined) parseSpec(request.model);
  if (!isSource(wanted)) return await approved(service, store.read(idOf(wanted, store)), request, approver);
  const fetched = await fetchAgent(wanted, service.settings, approver.signal);
  return await closing(fetched, () => approved(service, fetched, request, approver));
}

function idOf({ given, ref, cwd }: Wanted, store: AgentStore): string {
  if (store.ids().includes(given)) {
    if (ref === undefined) return given;
    throw new InputError(`--ref needs a repository. ${given} came from ${store.approvalOf(given).origin.source}.`);
  }
  if (entryAt(resolve(cwd, given))) throw new InputError(`${given} has no ${MANIFEST}, so it is not an agent.`);
  throw new InputError(`${given} is no folder, git URL or approved agent.${didYouMean(given, store.ids())}`);
}

async function approved(
  service: Service,
  candidate: Package,
  request: RunRequest,
  { signal, onProgress, ask }: Approver,
): Promise<Agent | undefined> {
  const { settings, clock } = service;
  const { manifest, origin } = candidate;
  const store = agentStore(service);
  const workspace = await workspaceFor(candidate, request, settings);
  const sandbox = sandboxSettingsFor(settings, request);
  const backend = await backendFor(manifest, { settings: sandbox, hostEnv: settings.env, onProgress }, signal);
  const unenforced = unkeptLimits(manifest, backend);

  const id = store.idFor(candidate);
  const before = store.ids().includes(id) ? store.approvalOf(id) : undefined;
  const unchanged = before?.origin.digest === origin.digest;
  if (unchanged && unenforced.every((limit) => before.unenforced.includes(limit))) {
    return store.approve(candidate, before);
  }

  const lines = describeAgent(candidate, {
    backend,
    workspace,
    providers: describeProviders(manifest, settings, request.model),
    budgetUsd: request.budget ?? settings.budget.per_run,
    earlier: before && store.tryRead(id)?.manifest,
  });
  const why = unchanged
    ? `This sandbox cannot enforce all the limits that ${id} was approved with.`
    : before
    ? `${id} has changed since you approved it.`
    : id === manifest.name
    ? `${id} asks for these permissions.`
    : `${manifest.name} asks for these permissions. It will have the id ${id}, and a state of its own.`;
  const by = await ask({ why, lines });
  if (!by) return undefined;
  const declared = manifest.permissions.network.map(({ domain }) => domain).filter(isPrivateHost);
  const privateHosts = by === "person" ? declared : unchanged ? before.privateHosts : [];
  return store.approve(candidate, { privateHosts, unenforced, at: clock.now() });
}

/** An agent that gets no folder may be started from any, even from one that is too much to hand over. */
function workspaceFor({ manifest }: Package, { workspace, cwd }: RunRequest, settings: Settings): Promise<string> {
  const unused = manifest.permissions.filesystem.workspace === "none" ? cwd : undefined;
  return chooseWorkspace(workspace === undefined ? unused : resolve(cwd, workspace), cwd, settings);
}

/** A conversation is a run of one node, which lasts as long as the caller has messages. */
export async function talkTo(
  service: Service,
  agent: Agent,
  caller: Caller,
  request: RunRequest,
  watch: Watch,
): Promise<RunView> {
  const node = { id: "conversation", tool: CONVERSATION, args: { agent: agent.id }, needs: [], checks: [] };
  const plan = { goal: `Talk to the agent ${agent.id}`, network: [], nodes: [node] };
  const tools = new Map(service.tools).set(
    CONVERSATION,
    conversationTool(agent, caller, service.settings, request.model),
  );
  const workspace = await workspaceFor(agent, request, service.settings);
  const conversation = { ...request, agent: agent.id, workspace, plan, yes: true, audit: false };
  return await startRun({ ...service, tools }, conversation, watch);
}
