import { join } from "node:path";
import { InputError } from "../protocol/errors.ts";
import type { Config } from "./config_schema.ts";
import { defaultSettings } from "./defaults.ts";
import { parseDotenv, type Variable } from "./dotenv.ts";
import { findHome, resolvePath } from "./home.ts";
import { readLayers } from "./layers.ts";
import { readProviders, refuseMisspeltProviders } from "./providers.ts";
import type { SearchSettings, Settings } from "./settings.ts";
import { readTextIfPresent } from "./text_file.ts";
import type { Layer } from "./variables.ts";

export { ensureHome } from "./home.ts";
export { CONFIG_TEMPLATE, ENV_TEMPLATE, PROJECTS_TEMPLATE } from "./templates.ts";
export { decodeText, readText } from "./text_file.ts";

const ENVIRONMENT = "In the environment";

/** Merges the defaults, config.yaml, .env and `env`, in rising order. It needs no file and creates none. */
export async function loadSettings(env: Record<string, string>): Promise<Settings> {
  const home = findHome(env);
  const fromFile = readDotenv(join(home, ".env"));
  const fromProcess = listVariables(env);
  const variables = new Map([...fromFile, ...fromProcess]);
  const layer = await readLayers(home, [fromFile, fromProcess]);
  const { budget, sandbox, snapshots, search, workspace, daemon, ...rest } = layer.config;
  const { providers, braveKey } = readProviders(variables);

  // A relative path starts from where it was written: the current folder for a variable, the home folder for a file.
  const resolve = (path: string, ...key: string[]): string =>
    resolvePath(path, layer.where(key).startsWith(ENVIRONMENT) ? "." : home, env);
  const readPaths = sandbox?.read_paths?.map((path) => resolve(path, "sandbox", "read_paths"));

  const defaults = defaultSettings(home);
  return {
    ...defaults,
    ...rest,
    env: Object.fromEntries([...variables].map(([name, { value }]) => [name, value])),
    providers,
    budget: { ...defaults.budget, ...budget },
    sandbox: { ...defaults.sandbox, ...sandbox, ...readPaths && { read_paths: readPaths } },
    daemon: { ...defaults.daemon, ...daemon },
    snapshots: { ...defaults.snapshots, ...snapshots },
    ...workspace && { workspace: resolve(workspace, "workspace") },
    ...chooseSearch(search ?? {}, braveKey, layer),
  };
}

function listVariables(env: Record<string, string>): Map<string, Variable> {
  const set = Object.entries(env).filter(([, value]) => value.trim() !== "");
  const placeOf = (name: string): string => name.startsWith("AGENTCORE_") ? `${ENVIRONMENT} (${name})` : ENVIRONMENT;
  return new Map(set.map(([name, value]) => [name, { value, where: placeOf(name) }]));
}

function readDotenv(path: string): Map<string, Variable> {
  const variables = parseDotenv(readTextIfPresent(path, "the variables in") ?? "", path);
  refuseMisspeltProviders(variables);
  const home = variables.get("AGENTCORE_HOME");
  if (home) {
    throw new InputError(`${home.where}: AGENTCORE_HOME says where this file is, so set it in the environment.`);
  }
  return variables;
}

function chooseSearch(
  search: NonNullable<Config["search"]>,
  apiKey: string | undefined,
  layer: Layer,
): { search?: SearchSettings } {
  const { url, provider = url ? "searxng" : apiKey ? "brave" : undefined } = search;
  if (provider === undefined) return {};
  if (provider === "searxng" && url) return { search: { provider, url } };
  if (provider === "brave" && apiKey) return { search: { provider, apiKey, ...url && { url } } };
  const needed = provider === "brave"
    ? "BRAVE_API_KEY in the environment or in .env"
    : "search.url, the address of the server";
  throw new InputError(`${layer.where(["search", "provider"])}: Searching with ${provider} needs ${needed}.`);
}
