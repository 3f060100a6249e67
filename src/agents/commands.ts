/** The commands on packaged agents: approving one, and talking to it in a run. */
import { resolve } from "node:path";
import { isPrivateHost } from "../../sandbox/egress/hosts.ts";
import { entryAt } from "../../sandbox/paths.ts";
import { InputError } from "../base/errors.ts";
import { didYouMean } from "../base/suggest.ts";
import type { Settings } from "../config/settings.ts";
import type { Watch } from "../lifecycle/drive.ts";
import { startRun } from "../lifecycle/start.ts";
import { parseSpec } from "../models/spec.ts";
import { chooseWorkspace } from "../pipeline/classify/classify.ts";
import { CONVERSATION } from "../protocol/agent.ts";
import type { RunRequest } from "../protocol/request.ts";
import type { RunView } from "../protocol/run_view.ts";
import type { Service } from "../run/run.ts";
import { sandboxSettingsFor } from "../run/sandbox.ts";
import { requireRole } from "../users/roles.ts";
import { backendFor, unenforcedLimits } from "./backend.ts";
import type { Caller } from "./conversation.ts";
import { describeAgent } from "./describe.ts";
import { type AgentReference, fetchAgent, isSource } from "./fetch.ts";
import { describeProviders } from "./gateway/providers.ts";
import { MANIFEST } from "./manifest.ts";
import type { Package } from "./package.ts";
import { type AgentApproval, AgentStore, type ApprovedAgent } from "./store.ts";
import { conversationTool } from "./tools.ts";

export interface Approver {
  signal: AbortSignal;
  onProgress(text: string): void;
  /**
   * Returns who approved, if anyone. Only a person can approve the private hosts that an agent declares; a flag cannot.
   */
  ask(question: { why: string; lines: string[] }): Promise<"person" | "flag" | undefined>;
}

export function agentStore(service: Service): AgentStore {
  requireRole(service, "owner", "Using packaged agents");
  return new AgentStore(service.settings.home);
}

/**
 * Finds or fetches the agent, and asks for approval if it is new or has changed. Returns undefined if that is declined.
 */
export async function admitAgent(
  service: Service,
  reference: AgentReference,
  request: RunRequest,
  { signal, onProgress, ask }: Approver,
): Promise<ApprovedAgent | undefined> {
  const store = agentStore(service);
  if (request.model !== undefined) parseSpec(request.model);
  using fetched = isSource(reference) ? await fetchAgent(reference, service.settings, signal) : undefined;
  const candidate = fetched ?? store.read(idOf(reference, store));

  const { settings, clock } = service;
  const { manifest, origin } = candidate;
  const workspace = await workspaceFor(candidate, request, settings);
  const sandbox = sandboxSettingsFor(settings, request);
  const backend = await backendFor(manifest, { settings: sandbox, hostEnv: settings.env, onProgress }, signal);
  const unenforced = unenforcedLimits(manifest, backend);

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
  const by = await ask({ why: reasonToAsk(id, candidate, before), lines });
  if (!by) return undefined;
  const declared = manifest.permissions.network.map(({ domain }) => domain).filter(isPrivateHost);
  const privateHosts = by === "person" ? declared : unchanged ? before.privateHosts : [];
  return store.approve(candidate, { privateHosts, unenforced, at: clock.now() });
}

function idOf({ given, ref, cwd }: AgentReference, store: AgentStore): string {
  if (store.ids().includes(given)) {
    if (ref === undefined) return given;
    throw new InputError(`--ref needs a repository. ${given} came from ${store.approvalOf(given).origin.source}.`);
  }
  if (entryAt(resolve(cwd, given))) throw new InputError(`${given} has no ${MANIFEST}, so it is not an agent.`);
  throw new InputError(`${given} is no folder, git URL or approved agent.${didYouMean(given, store.ids())}`);
}

function reasonToAsk(id: string, { manifest, origin }: Package, before: AgentApproval | undefined): string {
  if (before?.origin.digest === origin.digest) {
    return `This sandbox cannot enforce all the limits that ${id} was approved with.`;
  }
  if (before) return `${id} has changed since you approved it.`;
  if (id === manifest.name) return `${id} asks for these permissions.`;
  return `${manifest.name} asks for these permissions. It will have the id ${id}, and a state of its own.`;
}

/** An agent with no access to the workspace may be started in any folder, even one that is not allowed as a workspace. */
function workspaceFor({ manifest }: Package, { workspace, cwd }: RunRequest, settings: Settings): Promise<string> {
  const unused = manifest.permissions.filesystem.workspace === "none" ? cwd : undefined;
  return chooseWorkspace(workspace === undefined ? unused : resolve(cwd, workspace), cwd, settings);
}

/** A conversation is a run of one node, which lasts as long as the caller has messages. */
export async function talkTo(
  service: Service,
  agent: ApprovedAgent,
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
