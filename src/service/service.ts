/** The one place where the parts are put together. Front ends hold a `Service` and pass it to the commands beside this. */
import { join } from "node:path";
import { hasContent, readTextIfPresent } from "../base/text_file.ts";
import { type Clock, systemClock } from "../base/wait.ts";
import { ensureHome } from "../config/home.ts";
import { loadSettings } from "../config/load.ts";
import type { Project } from "../config/projects.ts";
import { createRedactor } from "../config/secrets.ts";
import type { Settings } from "../config/settings.ts";
import { listFilesOfKilledRuns } from "../lifecycle/stopped_runs.ts";
import { OWNER } from "../protocol/user.ts";
import type { Service } from "../run/run.ts";
import { endJobRunEarly } from "../schedule/unchanged.ts";
import type { Redactor } from "../secrets/redact.ts";
import { openStore, type Store } from "../store/store.ts";
import { followListedNames } from "../users/retire.ts";
import { allUsers } from "../users/users.ts";
import { builtInTools, toolSet } from "./tools.ts";

export type { Service };

interface Configuration {
  settings: Settings;
  projects: Project[];
  redactor: Redactor;
}

export async function openService(env: Record<string, string>, clock: Clock = systemClock): Promise<Service> {
  const configuration = await configure(env);
  const { settings, redactor } = configuration;
  const service = assemble(configuration, await openStore(settings.home, redactor, clock), clock);
  followListedNames(service);
  await listFilesOfKilledRuns(service);
  return service;
}

/** The settings as they are now, on the same store. Runs that are under way keep the service that they began with. */
export async function reloadService(
  { store, clock, settings }: Service,
  env: Record<string, string>,
): Promise<Service> {
  const configuration = await configure(env, settings.env);
  store.useRedactor(configuration.redactor);
  const service = assemble(configuration, store, clock);
  followListedNames(service);
  return service;
}

/** Secrets of `formerEnv` stay secret, since a run may still be using them. */
async function configure(env: Record<string, string>, formerEnv: Record<string, string> = {}): Promise<Configuration> {
  const settings = await loadSettings(env);
  const { home } = settings;
  ensureHome(home);
  const projects = hasContent(readTextIfPresent(join(home, "projects.yaml"), "the projects in"))
    ? (await import("../config/projects.ts")).loadProjects(home, settings.env)
    : [];
  const names = projects.flatMap((project) => project.secrets);
  const former = Object.entries(formerEnv).filter(([name, value]) => settings.env[name] !== value);
  const allEnv = { ...Object.fromEntries(former.map(([name, value]) => [`${name}_FORMER`, value])), ...settings.env };
  const redactor = createRedactor({ ...settings, env: allEnv }, names.flatMap((name) => [name, `${name}_FORMER`]));
  return { settings, projects, redactor };
}

function assemble(configuration: Configuration, store: Store, clock: Clock): Service {
  const { settings } = configuration;
  return {
    ...configuration,
    store,
    clock,
    ...toolSet(settings, builtInTools(settings), OWNER),
    toolsFor: ({ settings, tools, userOf }, id) => toolSet(settings, tools, userOf(id) ?? { id }),
    shortcut: endJobRunEarly,
    user: OWNER,
    userOf: (id) => allUsers({ settings, store }).find((user) => user.id === id),
    [Symbol.dispose]: store.close,
  };
}
