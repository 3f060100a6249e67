/** What the user has set in config.yaml and in AGENTCORE_* variables. Its schema is loaded only if there is something. */
import { join } from "node:path";
import type { Variable } from "./dotenv.ts";
import { hasContent, readTextIfPresent } from "./text_file.ts";
import { BARE, PREFIX } from "./variable_names.ts";
import type { Layer } from "./variables.ts";

/** `sources` are laid over the file, in rising order. */
export async function readLayers(home: string, sources: Map<string, Variable>[]): Promise<Layer> {
  const path = join(home, "config.yaml");
  const text = readTextIfPresent(path, "the settings in") ?? "";
  const nothing: Layer = { config: {}, where: () => path };
  if (!hasContent(text) && !sources.some((variables) => variables.keys().some(maySetAKey))) return nothing;

  const { applyVariables, checkLayer, fileLayer } = await import("./variables.ts");
  const file = hasContent(text) ? fileLayer((await import("./yaml.ts")).parseYaml(text, path)) : nothing;
  const layer = sources.reduce(applyVariables, file);
  return { ...layer, config: checkLayer(layer) };
}

function maySetAKey(name: string): boolean {
  return name.startsWith(PREFIX) && name !== `${PREFIX}HOME` || BARE.includes(name);
}
