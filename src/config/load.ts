import { join } from "node:path";
import { InputError } from "../base/errors.ts";
import { parseDotenv, type Variable } from "./dotenv.ts";
import { findHome, resolvePath } from "./home.ts";
import type { Input } from "./input.ts";
import { readProviders, refuseMisspeltProviders } from "./providers.ts";
import { Config, type SearchSettings, type Settings } from "./settings.ts";
import { hasContent, readTextIfPresent } from "../base/text_file.ts";
import { validate } from "./validate.ts";
import { applyVariables } from "./variables.ts";

const ENVIRONMENT = "In the environment";

/** Merges the defaults, config.yaml, .env and `env`, in rising order. It needs no file and creates none. */
export async function loadSettings(env: Record<string, string>): Promise<Settings> {
  const home = findHome(env);
  const fromFile = readDotenv(join(home, ".env"));
  const fromProcess = listVariables(env);
  const variables = new Map([...fromFile, ...fromProcess]);
  const layer = [fromFile, fromProcess].reduce(applyVariables, await readConfig(join(home, "config.yaml")));
  const { sandbox, search, workspace, ...rest } = validate(Config, layer);
  const { providers, braveKey } = readProviders(variables);

  // A relative path starts from where it was written: the current folder for a variable, the home folder for a file.
  const resolve = (path: string, ...key: string[]): string =>
    resolvePath(path, layer.where(key).startsWith(ENVIRONMENT) ? "." : home, env);
  const readPaths = sandbox.read_paths.map((path) => resolve(path, "sandbox", "read_paths"));

  return {
    ...rest,
    home,
    env: Object.fromEntries([...variables].map(([name, { value }]) => [name, value])),
    providers,
    sandbox: { ...sandbox, read_paths: readPaths },
    ...workspace && { workspace: resolve(workspace, "workspace") },
    ...chooseSearch(search ?? {}, braveKey, layer),
  };
}

async function readConfig(path: string): Promise<Input> {
  const text = readTextIfPresent(path, "the settings in") ?? "";
  if (!hasContent(text)) return { data: {}, where: () => path };
  // The yaml package is slow to load.
  const input = (await import("./yaml.ts")).parseYaml(text, path);
  return { data: validate(Config, input), where: input.where };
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
  layer: Input,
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
