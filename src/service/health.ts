/** What `doctor` reports. It calls no model, so it costs nothing. */
import { join } from "node:path";
import { describeSandbox } from "../../sandbox/open.ts";
import { findProgram } from "../../sandbox/paths.ts";
import { describeEmbedder } from "../models/embed.ts";
import { findMediaModel } from "../models/media_roles.ts";
import { probeOllama, RECOMMENDED_MODEL } from "../models/ollama_host.ts";
import { createRouter } from "../models/router.ts";
import type { Tone } from "../protocol/describe_entry.ts";
import { messageOf } from "../protocol/errors.ts";
import { count, formatUsd } from "../protocol/text.ts";
import { dayOf } from "../protocol/time.ts";
import { MEDIA_ROLES } from "../tools/media.ts";
import type { Service } from "./service.ts";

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
    checkModels(service),
    checkSandbox(service),
    checkProjects(service),
    checkEmbedder(service),
    checkMedia(service),
  ]);
  return service.redactor.value(parts.flat());
}

async function checkHome({ settings, store, clock }: Service): Promise<Finding[]> {
  const { home, budget, snapshots, search, local_only } = settings;
  const files = await Promise.all(["config.yaml", "projects.yaml", ".env"].map(async (name) => (
    await Deno.stat(join(home, name)).then(() => [name], () => [])
  )));
  const today = dayOf(clock.now());
  const month = store.spending({ by: "day", sinceMs: new Date(`${today.slice(0, 7)}-01T00:00`).getTime() });
  const spentUsd = (prefix: string): string =>
    formatUsd(month.filter(({ key }) => key.startsWith(prefix)).reduce((sum, row) => sum + row.usd, 0));
  return [
    {
      name: "home",
      status: "ok",
      detail: `${home} (${files.flat().join(", ") || "no settings files, and none needed"})`,
    },
    {
      name: "budget",
      status: "ok",
      detail: `${formatUsd(budget.per_run)} a run; ${spentUsd(today)} of ${formatUsd(budget.per_day)} today; ` +
        `${spentUsd("")} of ${formatUsd(budget.per_month)} this month`,
    },
    local_only
      ? { name: "local only", status: "ok", detail: "no content goes to a remote model" }
      : { name: "local only", status: "note", detail: "off; set local_only, or pass --local-only" },
    snapshots.enabled
      ? {
        name: "undo",
        status: "ok",
        detail: `files up to ${snapshots.max_file_mb} MB, kept ${count(snapshots.keep_days, "day")}`,
      }
      : { name: "undo", status: "warning", detail: "off (snapshots.enabled)" },
    search
      ? { name: "web search", status: "ok", detail: search.provider }
      : { name: "web search", status: "note", detail: "off; set search.url (SearXNG) or BRAVE_API_KEY" },
  ];
}

async function checkModels({ settings, clock }: Service): Promise<Finding[]> {
  const roles = (["cheap", "worker", "auditor"] as const).map(async (role): Promise<Finding> => {
    const name = `${role} model`;
    try {
      const model = await createRouter({ settings, clock, localOnly: false, mock: false }).model(role);
      if (!model) {
        return {
          name,
          status: "warning",
          detail: `none; \`ollama pull ${RECOMMENDED_MODEL}\`, or set ANTHROPIC_API_KEY`,
        };
      }
      const { spec, provider, local, priceEstimated, tiny } = model.info;
      return {
        name,
        status: "ok",
        detail: `${spec} (${provider}${local ? ", free" : priceEstimated ? ", price unknown" : ""}${
          tiny ? "; tiny, so only for simple tasks" : ""
        })`,
      };
    } catch (error) {
      return { name, status: "problem", detail: messageOf(error) };
    }
  });
  const ollama = probeOllama(settings, clock).then(({ host, reachable, models }): Finding => {
    if (!reachable) {
      return { name: "ollama", status: "warning", detail: `not running at ${host}; start it with \`ollama serve\`` };
    }
    const usable = models.filter((model) => model.tools).length;
    return {
      name: "ollama",
      status: usable > 0 ? "ok" : "warning",
      detail: `${host}, ${count(usable, "model")} that can call tools`,
    };
  }, (error): Finding => ({ name: "ollama", status: "problem", detail: messageOf(error) }));
  return await Promise.all([ollama, ...roles]);
}

function checkMedia({ settings, clock }: Service): Promise<Finding[]> {
  return Promise.all([...MEDIA_ROLES].map(async ([tool, role]): Promise<Finding> => {
    const name = `${role} model`;
    const found = await findMediaModel(role, { settings, clock, localOnly: settings.local_only });
    if ("reason" in found) {
      return {
        name,
        status: found.misconfigured ? "problem" : "note",
        detail: `${tool} is not offered. ${found.reason}`,
      };
    }
    const { spec, provider, local, priceEstimated } = found.model.info;
    const price = local ? ", free" : priceEstimated ? ", price unknown" : "";
    return { name, status: "ok", detail: `${spec} (${provider}${price}), for ${tool}` };
  }));
}

function checkVideo({ env }: Service["settings"], backend: string, hasShell: boolean | undefined): Finding {
  const name = "video";
  if (!hasShell) return { name, status: "note", detail: `off; the ${backend} sandbox cannot run ffmpeg` };
  if (backend === "docker") return { name, status: "note", detail: "only if sandbox.image has ffmpeg" };
  const path = findProgram("ffmpeg", env.PATH?.split(":") ?? []);
  return path
    ? { name, status: "ok", detail: `${path}, in the sandbox` }
    : { name, status: "note", detail: "off; install ffmpeg" };
}

async function checkEmbedder({ settings, clock }: Service): Promise<Finding[]> {
  const { ok, detail } = await describeEmbedder(settings, clock);
  return [{ name: "embed model", status: ok ? "ok" : settings.models.embed ? "problem" : "note", detail }];
}

async function checkSandbox({ settings }: Service): Promise<Finding[]> {
  const { chosen, backends, passthroughEnv } = await describeSandbox(settings.sandbox, settings.env);
  const inUse = backends.find(({ backend }) => backend === chosen);
  const others = backends.filter((backend) => backend !== inUse).map((
    { backend, available, reason, limits },
  ): Finding => ({
    name: backend,
    status: "note",
    detail: available ? `available; ${describeLimits(limits)}` : `not available: ${reason}`,
  }));
  if (!inUse) return [{ name: "sandbox", status: "problem", detail: "none works, so no code will run" }, ...others];
  const full = inUse.languages?.includes("shell");
  return [
    {
      name: "sandbox",
      status: full ? "ok" : "warning",
      detail: `${chosen}, for ${inUse.languages?.join(", ")} (${inUse.reason})`,
    },
    { name: "limits", status: "note", detail: describeLimits(inUse.limits) },
    { name: "also readable", status: "note", detail: inUse.readOnly?.join(", ") || "nothing" },
    { name: "variables passed", status: "note", detail: passthroughEnv.join(", ") || "none" },
    checkVideo(settings, inUse.backend, full),
    ...others,
  ];
}

function describeLimits(limits: Record<string, string> = {}): string {
  return Object.entries(limits).map(([name, how]) => `${name}: ${how}`).join("; ");
}

function checkProjects({ projects, settings }: Service): Promise<Finding[]> {
  return Promise.all(projects.map(async ({ name, path, secrets }): Promise<Finding> => {
    const missing = secrets.filter((secret) => !settings.env[secret]);
    const exists = await Deno.stat(path).then((info) => info.isDirectory, () => false);
    const problem = !exists ? `${path} is not a folder` : missing.length > 0 && `${missing.join(", ")} is not set`;
    return { name: `project ${name}`, status: problem ? "problem" : "ok", detail: problem || path };
  }));
}
