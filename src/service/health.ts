/** What `doctor` reports. It calls no model, so it costs nothing. */
import { join } from "node:path";
import { describeSandbox } from "../../sandbox/open.ts";
import { findProgram } from "../../sandbox/paths.ts";
import { checkPrograms } from "../../sandbox/program_checks.ts";
import { describeUsage } from "../backup/usage.ts";
import { messageOf } from "../base/errors.ts";
import { count, formatUsd } from "../base/text.ts";
import { dayOf } from "../base/time.ts";
import type { Backend, Role } from "../config/settings.ts";
import { MEDIA_ROLES } from "../media/tools.ts";
import { describeEmbedder } from "../models/embed.ts";
import { findMediaModel } from "../models/media_roles.ts";
import { ModelError, type ModelInfo } from "../models/model.ts";
import { probeOllama, RECOMMENDED_MODEL } from "../models/ollama_host.ts";
import { isOnCompatibleServer, modelsBeside } from "../models/openai_server.ts";
import { createRouter } from "../models/router.ts";
import type { Tone } from "../protocol/describe_entry.ts";
import { folderOf } from "../schedule/folder.ts";
import { Jobs } from "../schedule/store.ts";
import { checkOwnerToken } from "../users/api_token.ts";
import { inspect } from "../workspace/paths.ts";
import type { Service } from "./service.ts";

const ROLES: Role[] = ["cheap", "worker", "auditor"];
const SHOWN_MODELS = 5;

export interface Finding {
  name: string;
  /** A problem is something that was set up and does not work. What is merely absent is a warning or a note. */
  status: "ok" | "note" | "warning" | "problem";
  detail: string;
}

export const FINDING_LOOKS: Record<Finding["status"], { mark: string; tone: Tone }> = {
  ok: { mark: "✓", tone: "good" },
  note: { mark: "·", tone: "quiet" },
  warning: { mark: "!", tone: "warning" },
  problem: { mark: "✗", tone: "bad" },
};

export async function checkHealth(service: Service): Promise<Finding[]> {
  const parts = await Promise.all([
    checkHome(service),
    checkToken(service),
    checkModels(service),
    checkSandbox(service),
    checkProjects(service),
    checkJobs(service),
    checkEmbedder(service),
    checkMedia(service),
  ]);
  return service.redactor.value(parts.flat());
}

function finding(name: string, status: Finding["status"], detail: string): Finding {
  return { name, status, detail };
}

async function checkHome({ settings, store, clock }: Service): Promise<Finding[]> {
  const { home, budget, snapshots, search, local_only } = settings;
  const files = await Promise.all(["config.yaml", "projects.yaml", ".env"].map(async (name) => (
    await Deno.stat(join(home, name)).then(() => [name], () => [])
  )));
  const folder = finding("home", "ok", `${home} (${files.flat().join(", ") || "no settings files, and none needed"})`);
  const damage = store.database.findDamage();
  if (damage) return [folder, finding("database", "problem", damage)];
  const today = dayOf(clock.now());
  const month = store.spending({ by: "day", sinceMs: new Date(`${today.slice(0, 7)}-01T00:00`).getTime() });
  const spentUsd = (prefix: string): string =>
    formatUsd(month.filter(({ key }) => key.startsWith(prefix)).reduce((sum, row) => sum + row.usd, 0));
  const spending = `${formatUsd(budget.per_run)} a run; ${spentUsd(today)} of ${formatUsd(budget.per_day)} today; ` +
    `${spentUsd("")} of ${formatUsd(budget.per_month)} this month`;
  return [
    folder,
    finding("database", "ok", store.database.path),
    finding("space", "note", `${describeUsage(home)}. \`agentcore prune --older-than 90d\` frees some`),
    finding("budget", "ok", spending),
    local_only
      ? finding("local only", "ok", "no content goes to a remote model")
      : finding("local only", "note", "off; set local_only, or pass --local-only"),
    snapshots.enabled
      ? finding(
        "undo",
        "ok",
        `files ${snapshots.max_file_mb ? `up to ${snapshots.max_file_mb} MB` : "as far as the disk has room"}, kept ${
          snapshots.keep_days ? count(snapshots.keep_days, "day") : "until you prune"
        }`,
      )
      : finding("undo", "warning", "off (snapshots.enabled)"),
    search
      ? finding("web search", "ok", search.provider)
      : finding("web search", "note", "off; set search.url (SearXNG) or BRAVE_API_KEY"),
  ];
}

function checkToken({ settings }: Service): Finding[] {
  try {
    checkOwnerToken(settings);
    return [];
  } catch (error) {
    return [finding("API token", "problem", messageOf(error))];
  }
}

async function checkModels(service: Service): Promise<Finding[]> {
  const [ollama, ...roles] = await Promise.all([
    checkOllama(service),
    ...ROLES.map((role) => checkRole(service, role)),
  ]);
  const models = roles.flatMap(({ info }) => info ?? []);
  const served = new Map(models.filter(isOnCompatibleServer).map((info) => [`${info.provider} ${info.spec}`, info]));
  const needsNoOllama = ollama.status === "warning" && models.length === ROLES.length &&
    !models.some(({ spec }) => spec.startsWith("ollama/"));
  return [
    needsNoOllama ? { ...ollama, status: "note" } : ollama,
    ...await Promise.all([...served.values()].map((info) => checkServer(service, info))),
    ...roles.map((role) => role.finding),
  ];
}

async function checkRole({ settings, clock }: Service, role: Role): Promise<{ finding: Finding; info?: ModelInfo }> {
  const name = `${role} model`;
  try {
    const info = (await createRouter({ settings, clock, localOnly: false, mock: false }).model(role))?.info;
    if (!info) {
      const remedy =
        `\`ollama pull ${RECOMMENDED_MODEL}\`, or put ANTHROPIC_API_KEY, OPENAI_API_KEY or OPENAI_BASE_URL`;
      // The remedy is long, so it is given once.
      const detail = role === "worker" ? `none; ${remedy} in ${join(settings.home, ".env")}` : "none";
      return { finding: finding(name, "warning", detail) };
    }
    const remark = info.tiny ? "; tiny, so only for simple tasks" : "";
    return { finding: finding(name, "ok", describeModel(info, remark)), info };
  } catch (error) {
    return { finding: finding(name, "problem", messageOf(error)) };
  }
}

function checkOllama({ settings, clock }: Service): Promise<Finding> {
  return probeOllama(settings, clock).then(({ host, reachable, models }): Finding => {
    if (!reachable) return finding("ollama", "warning", `not running at ${host}; start it with \`ollama serve\``);
    const usable = models.filter((model) => model.tools).length;
    return finding("ollama", usable > 0 ? "ok" : "warning", `${host}, ${count(usable, "model")} that can call tools`);
  }, (error) => finding("ollama", "problem", messageOf(error)));
}

/** A server may work although it has no list, or answer to names that it does not list. So those are only warnings. */
async function checkServer({ settings, clock }: Service, info: ModelInfo): Promise<Finding> {
  const name = "model server";
  try {
    const listed = await modelsBeside(info, settings, clock);
    if (listed.includes(info.spec)) return finding(name, "ok", `${info.provider} has ${info.spec}`);
    const more = listed.length > SHOWN_MODELS ? ` and ${listed.length - SHOWN_MODELS} more` : "";
    const others = listed.length > 0 ? `. It has ${listed.slice(0, SHOWN_MODELS).join(", ")}${more}` : "";
    return finding(name, "warning", `${info.provider} does not list ${info.spec}${others}`);
  } catch (error) {
    const isDown = error instanceof ModelError && error.failure === "unreachable";
    return finding(name, isDown ? "problem" : "warning", messageOf(error));
  }
}

function checkMedia({ settings, clock }: Service): Promise<Finding[]> {
  return Promise.all([...MEDIA_ROLES].map(async ([tool, role]): Promise<Finding> => {
    const name = `${role} model`;
    const found = await findMediaModel(role, { settings, clock, localOnly: settings.local_only });
    if ("model" in found) return finding(name, "ok", `${describeModel(found.model.info)}, for ${tool}`);
    return finding(name, found.misconfigured ? "problem" : "note", `${tool} is not offered. ${found.reason}`);
  }));
}

function describeModel(
  { spec, provider, local, priceEstimated }: Pick<ModelInfo, "spec" | "provider" | "local" | "priceEstimated">,
  remark = "",
): string {
  return `${spec} (${provider}${local ? ", free" : priceEstimated ? ", price unknown" : ""}${remark})`;
}

function checkVideo({ env }: Service["settings"], backend: string, hasShell: boolean | undefined): Finding {
  const name = "video";
  if (!hasShell) return finding(name, "note", `off; the ${backend} sandbox cannot run ffmpeg`);
  if (backend === "docker") return finding(name, "note", "only if sandbox.image has ffmpeg");
  const path = findProgram("ffmpeg", env.PATH?.split(":") ?? []);
  return path ? finding(name, "ok", `${path}, in the sandbox`) : finding(name, "note", "off; install ffmpeg");
}

async function checkEmbedder({ settings, clock }: Service): Promise<Finding[]> {
  const { ok, detail } = await describeEmbedder(settings, clock);
  return [finding("embed model", ok ? "ok" : settings.models.embed ? "problem" : "note", detail)];
}

async function checkSandbox({ settings }: Service): Promise<Finding[]> {
  const { chosen, backends, passthroughEnv } = await describeSandbox(settings.sandbox, settings.env);
  const inUse = backends.find(({ backend }) => backend === chosen);
  const others = backends.filter((backend) => backend !== inUse).map(({ backend, available, reason, limits }) =>
    finding(backend, "note", available ? `available; ${describeLimits(limits)}` : `not available: ${reason}`)
  );
  if (!inUse) return [finding("sandbox", "problem", "none works, so no code will run"), ...others];
  const full = inUse.languages?.includes("shell");
  return [
    finding("sandbox", full ? "ok" : "warning", `${chosen}, for ${inUse.languages?.join(", ")} (${inUse.reason})`),
    ...await checkInSandbox(settings, inUse.backend),
    finding("limits", "note", describeLimits(inUse.limits)),
    finding("also readable", "note", inUse.readOnly?.join(", ") || "nothing"),
    finding("variables passed", "note", passthroughEnv.join(", ") || "none"),
    checkVideo(settings, inUse.backend, full),
    ...others,
  ];
}

async function checkInSandbox({ home, env, sandbox }: Service["settings"], backend: Backend): Promise<Finding[]> {
  const statuses = { works: "ok", absent: "warning", fails: "problem" } as const;
  try {
    const checks = await checkPrograms({ home, hostEnv: env, settings: { ...sandbox, backend } });
    return checks.map(({ name, state, detail }) => finding(`sandbox ${name}`, statuses[state], detail));
  } catch (error) {
    return [finding("sandbox programs", "problem", messageOf(error))];
  }
}

function describeLimits(limits: Record<string, string> = {}): string {
  return Object.entries(limits).map(([name, how]) => `${name}: ${how}`).join("; ");
}

function checkProjects({ projects, settings }: Service): Promise<Finding[]> {
  return Promise.all(projects.map(async ({ name, path, secrets }): Promise<Finding> => {
    const missing = secrets.filter((secret) => !settings.env[secret]);
    const exists = await Deno.stat(path).then((info) => info.isDirectory, () => false);
    const problem = !exists ? `${path} is not a folder` : missing.length > 0 && `${missing.join(", ")} is not set`;
    return finding(`project ${name}`, problem ? "problem" : "ok", problem || path);
  }));
}

/** Only the jobs that cannot run are named. */
function checkJobs(service: Service): Finding[] {
  return new Jobs(service.store.database).all().filter((job) => job.pinnedRun && job.nextMs !== undefined).flatMap(
    (job) => {
      const folder = folderOf(service, job);
      const remedy = `Give it another with \`agentcore schedule edit ${job.id} --workspace DIR\`, or remove it`;
      return inspect(folder) ? [] : [finding(`job ${job.name}`, "problem", `its folder ${folder} is gone. ${remedy}`)];
    },
  );
}
