/** Lays AGENTCORE_* variables over the keys of config.yaml: `budget.per_run` is AGENTCORE_BUDGET_PER_RUN. */

import type * as z from "zod";
import { InputError } from "../protocol/errors.ts";
import { findMisspelt } from "../protocol/suggest.ts";
import { Config } from "./config_schema.ts";
import type { Variable } from "./dotenv.ts";
import { type Input, type Path, valueAt } from "./input.ts";
import { validate } from "./validate.ts";
import { BARE, PREFIX } from "./variable_names.ts";

interface Key {
  path: string[];
  isList: boolean;
}

export interface Layer {
  config: Config;
  /** The place that set a key, for errors. */
  where(path: Path): string;
}

const ALIASES: Record<string, string> = {
  AGENT_MODE: "MODE",
  WORKSPACE_DIR: "WORKSPACE",
  MODELS_CHEAP: "MODELS_CHEAP_MODEL",
  MODELS_WORKER: "MODELS_WORKER_MODEL",
  MODELS_AUDITOR: "MODELS_AUDITOR_MODEL",
  MODELS_VISION: "MODELS_VISION_MODEL",
  MODELS_EMBED: "MODELS_EMBED_MODEL",
  MODELS_TRANSCRIBE: "MODELS_TRANSCRIBE_MODEL",
  MODELS_IMAGE: "MODELS_IMAGE_MODEL",
};

export function fileLayer(input: Input): Layer {
  return { config: validate(Config, input), where: input.where };
}

/** The result is not validated until `checkLayer`, since one layer may complete another. */
export function applyVariables(below: Layer, variables: Map<string, Variable>): Layer {
  const keys = new Map(listKeys(Config, []).map((key) => [key.path.join("_").toUpperCase(), key]));
  // Aliases go first, so that a model is chosen before its other fields are set.
  const names = [...Object.keys(ALIASES), ...keys.keys()];
  refuseMisspelt(variables, names);

  const config = structuredClone(below.config);
  const applied: { path: string[]; where: string }[] = [];
  for (const name of names) {
    const variable = variables.get(PREFIX + name) ?? (BARE.includes(name) ? variables.get(name) : undefined);
    if (!variable) continue;
    const { path, isList } = keys.get(ALIASES[name] ?? name)!;
    const text = variable.value.trim();
    // A price or an address given for one model must not pass to another.
    if (path.at(-1) === "model" && (valueAt(config, path) ?? text) !== text) setAt(config, path.slice(0, -1), {});
    setAt(config, path, isList ? text.split(",").filter((item) => item.trim()) : text);
    applied.push({ path, where: variable.where });
  }
  return {
    config,
    where(path) {
      const sharing = (length: number): string | undefined =>
        applied.findLast((key) => key.path.slice(0, length).every((part, index) => part === path[index]))?.where;
      // A key that is missing is blamed on the variable that set its neighbour.
      return sharing(Infinity) ?? (valueAt(config, path) === undefined ? sharing(path.length - 1) : undefined) ??
        below.where(path);
    },
  };
}

export function checkLayer({ config, where }: Layer): Config {
  return validate(Config, { data: config, where, spelling: () => undefined });
}

/** Other programs use the prefix too, so only a near miss is an error. */
function refuseMisspelt(variables: Map<string, Variable>, names: string[]): void {
  for (const [name, { where }] of variables) {
    const rest = name.slice(PREFIX.length);
    if (!name.startsWith(PREFIX) || names.includes(rest)) continue;
    const meant = findMisspelt(rest, names);
    if (meant) throw new InputError(`${where}: Unknown setting ${name}. Did you mean "${PREFIX}${meant}"?`);
  }
}

function listKeys(schema: z.core.$ZodType, path: string[]): Key[] {
  const def = (schema as z.core.$ZodTypes)._zod.def;
  switch (def.type) {
    case "optional":
      return listKeys(def.innerType, path);
    case "pipe":
      return listKeys(def.out, path);
    case "object":
      return Object.entries(def.shape).flatMap(([key, field]) => listKeys(field, [...path, key]));
    case "array":
      return def.element._zod.def.type === "string" ? [{ path, isList: true }] : [];
    case "record":
      return [];
    default:
      return [{ path, isList: false }];
  }
}

function setAt(target: object, [key, ...rest]: string[], value: unknown): void {
  const map = target as Record<string, unknown>;
  if (rest.length === 0) map[key!] = value;
  else setAt(map[key!] ??= {}, rest, value);
}
