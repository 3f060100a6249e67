/** The one place where the parts are put together. Front ends hold a `Service` and pass it to the commands beside this. */
import { join } from "node:path";
import { ensureHome, loadSettings } from "../config/load.ts";
import { createRedactor } from "../config/redact.ts";
import type { Project, Settings } from "../config/settings.ts";
import { hasContent, readTextIfPresent } from "../config/text_file.ts";
import type { Core } from "../pipeline/run.ts";
import { type Clock, systemClock } from "../protocol/wait.ts";
import { openStore } from "../store/store.ts";
import { builtInTools } from "../tools/registry.ts";

export interface Service extends Core, Disposable {
  /** Who gives the commands. */
  user: string;
}

export async function openService(env: Record<string, string>, clock: Clock = systemClock): Promise<Service> {
  const settings = await loadSettings(env);
  ensureHome(settings.home);
  const projects = await readProjects(settings);
  const redactor = createRedactor(settings, projects.flatMap((project) => project.secrets));
  const store = await openStore(settings.home, redactor, clock);
  return {
    settings,
    projects,
    redactor,
    store,
    clock,
    user: "owner",
    tools: builtInTools(settings),
    [Symbol.dispose]: store.close,
  };
}

async function readProjects({ home, env }: Settings): Promise<Project[]> {
  const text = readTextIfPresent(join(home, "projects.yaml"), "the projects in");
  return hasContent(text) ? (await import("../config/projects.ts")).loadProjects(home, env) : [];
}
