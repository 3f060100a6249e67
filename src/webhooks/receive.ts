/** Runs that other programs start by a webhook. The source's settings stand in for a person's approval. */
import { hash } from "node:crypto";
import * as z from "zod";
import { findProject } from "../config/find_project.ts";
import { resolvePath } from "../config/home.ts";
import type { WebhookSource } from "../config/webhooks.ts";
import { InputError } from "../base/errors.ts";
import type { RunRequest } from "../protocol/request.ts";
import { summaryOf } from "../protocol/run_result.ts";
import { RunSummary } from "../protocol/run_result_schema.ts";
import { didYouMean } from "../base/suggest.ts";
import { Deliveries, type WebhookDelivery } from "./deliveries.ts";
import { viewRun } from "../lifecycle/queries.ts";
import { submitRun } from "../lifecycle/queue.ts";
import { requireRole, scratchWorkspace } from "../users/roles.ts";
import type { Service } from "../run/run.ts";
import { actingAs } from "../users/users.ts";

export const SECRET_VARIABLE = "AGENTCORE_WEBHOOK_SECRET";

/** These tools are enough to read a payload and think about it. */
const DEFAULT_TOOLS = [
  ...["read_file", "list_files", "search_files"],
  ...["calculate", "convert_units", "regex_extract", "repair_json", "think"],
];
const DEFAULT_BUDGET_USD = 0.5;

export type NamedSource = WebhookSource & { name: string };

export const WebhookResult = RunSummary
  .pick({ id: true, status: true, answer: true, error: true, audit: true, cost_usd: true, files: true })
  .extend({ source: z.string(), delivery_id: z.string().nullable() });
export type WebhookResult = z.infer<typeof WebhookResult>;

export function allSources({ settings: { webhooks = {} } }: Service): NamedSource[] {
  const { allowed_sources = [], sources = {}, auto_respond } = webhooks;
  const simple = Object.fromEntries(allowed_sources.map((name) => [name, { accept_task: true }]));
  return Object.entries({ ...simple, ...sources }).map(([name, source]) => ({ name, auto_respond, ...source }));
}

export function secretOf({ settings }: Service, source: NamedSource | undefined): string | undefined {
  return settings.env[source?.secret ?? SECRET_VARIABLE];
}

/** Queues a run, unless this delivery has come before. The caller has verified it. */
export async function receiveDelivery(
  service: Service,
  source: NamedSource,
  { id, signed = false, task, payload }: { id?: string; signed?: boolean; task: string; payload: string },
): Promise<{ run: string; duplicate: boolean }> {
  const digest = hash("sha256", payload);
  const key = deliveriesOf(service).add({
    source: source.name,
    id,
    digest,
    signed,
    replies: source.reply_url !== undefined,
  });
  const earlier = service.store.runs.withKey(key);
  if (earlier) return { run: earlier, duplicate: true };

  const user = source.user === undefined ? service.user : service.userOf(source.user);
  if (!user) throw new InputError(`webhooks.sources.${source.name}.user: there is no user "${source.user}".`);
  const acting = actingAs(service, user);
  const request = { task, payload, ...await grantOf(acting, source), ...await placeOf(acting, source, key) };
  return { run: await submitRun(acting, request, key), duplicate: false };
}

async function grantOf(service: Service, source: NamedSource): Promise<Partial<RunRequest>> {
  const { tools = DEFAULT_TOOLS, network = [], allow, read_only: readOnly, timeout } = source;
  if (source.tools) await service.loadTools();
  const unknown = tools.find((name) => !service.tools.has(name));
  if (unknown) {
    const help = didYouMean(unknown, [...service.tools.keys()]);
    throw new InputError(`webhooks.sources.${source.name}.tools: there is no tool "${unknown}".${help}`);
  }
  const budget = source.budget ?? Math.min(DEFAULT_BUDGET_USD, service.settings.budget.per_run);
  const ceiling = { tools, hosts: network, web: false, git: false };
  return { ceiling, yes: true, allow, allowHost: network, readOnly, budget, timeout };
}

async function placeOf(
  service: Service,
  { name, project, workspace }: NamedSource,
  key: string,
): Promise<Pick<RunRequest, "cwd" | "workspace" | "project">> {
  const { home, env } = service.settings;
  const chosen = workspace ? resolvePath(workspace, home, env) : project && findProject(service.projects, project).path;
  const folder = chosen || await scratchWorkspace(service, `${name}-${hash("sha256", key).slice(0, 12)}`);
  return { cwd: folder, workspace: folder, project };
}

/** What the sender is told. It leaves out the run's folder and user. */
export function resultOfDelivery(
  service: Service,
  { source, id: delivery_id, run }: Pick<WebhookDelivery, "source" | "id" | "run">,
): WebhookResult {
  const { id, status, answer, error, audit, cost_usd, files } = summaryOf(viewRun(service, run));
  return { id, status, answer, error, audit, cost_usd, files, source, delivery_id };
}

export function deliveriesOf(service: Service): Deliveries {
  requireRole(service, "owner", "Handling webhooks");
  return new Deliveries(service.store.database, service.clock);
}
