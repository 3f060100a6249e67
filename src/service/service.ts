/** The one place where the parts are put together. Front ends hold a `Service` and pass it to the commands beside this. */
import { join } from "node:path";
import { ensureHome, loadSettings } from "../config/load.ts";
import { createRedactor, type Redactor } from "../config/redact.ts";
import type { Project, Settings } from "../config/settings.ts";
import { hasContent, readTextIfPresent } from "../config/text_file.ts";
import type { Core } from "../pipeline/run.ts";
import { OWNER, type User } from "../protocol/user.ts";
import { type Clock, systemClock } from "../protocol/wait.ts";
import { openStore, type Store } from "../store/store.ts";
import type { Need } from "../tools/mcp/tools.ts";
import { builtInTools } from "../tools/registry.ts";
import { toolsFor } from "./tools.ts";
import { allUsers } from "./users.ts";

export interface Service extends Core, Disposable {
  /** Who gives the commands. */
  user: User;
  /** Adds the tools of MCP servers, and the user's created ones, to `tools`. Commands that need no tool never pay for that. */
  loadTools(need?: Need): Promise<void>;
}

interface Configuration {
  settings: Settings;
  projects: Project[];
  redactor: Redactor;
}

export async function openService(env: Record<string, string>, clock: Clock = systemClock): Promise<Service> {
  const configuration = await configure(env);
  const { settings, redactor } = configuration;
  return assemble(configuration, await openStore(settings.home, redactor, clock), clock);
}

/** The settings as they are now, on the same store. Runs that are under way keep the service that they began with. */
export async function reloadService(
  { store, clock, settings }: Service,
  env: Record<string, string>,
): Promise<Service> {
  const configuration = await configure(env, settings.env);
  store.useRedactor(configuration.redactor);
  return assemble(configuration, store, clock);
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
    ...toolsFor(settings, builtInTools(settings), OWNER),
    user: OWNER,
    userOf: (id) => allUsers({ settings, store }).find((user) => user.id === id),
    [Symbol.dispose]: store.close,
  };
}
