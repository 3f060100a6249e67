/** Lays AGENTCORE_* variables over the keys of config.yaml: `budget.per_run` is AGENTCORE_BUDGET_PER_RUN. */

import type * as z from "zod";
import { InputError } from "../base/errors.ts";
import { findMisspelt } from "../base/suggest.ts";
import type { Variable } from "./dotenv.ts";
import { type Input, valueAt } from "./input.ts";
import { Config } from "./settings.ts";

interface SettingKey {
  path: string[];
  isList: boolean;
}

const PREFIX = "AGENTCORE_";

/** These are also read without the prefix. */
const BARE = ["ALLOW_TOOL_CREATION"];

const ROLES = Object.keys(Config.shape.models.unwrap().shape).map((role) => role.toUpperCase());
const ALIASES: Record<string, string> = {
  AGENT_MODE: "MODE",
  WORKSPACE_DIR: "WORKSPACE",
  ...Object.fromEntries(ROLES.map((role) => [`MODELS_${role}`, `MODELS_${role}_MODEL`])),
};

/** The result is not validated here, since one layer may complete another. */
export function applyVariables(below: Input, variables: Map<string, Variable>): Input {
  const keys = new Map(listKeys(Config, []).map((key) => [key.path.join("_").toUpperCase(), key]));
  // Aliases go first, so that a model is chosen before its other fields are set.
  const names = [...Object.keys(ALIASES), ...keys.keys()];
  refuseMisspelt(variables, names);

  const config = structuredClone(below.data) as object;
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
    data: config,
    where(path) {
      const sharing = (length: number): string | undefined =>
        applied.findLast((key) => key.path.slice(0, length).every((part, index) => part === path[index]))?.where;
      // A key that is missing is blamed on the variable that set its neighbour.
      return sharing(Infinity) ?? (valueAt(config, path) === undefined ? sharing(path.length - 1) : undefined) ??
        below.where(path);
    },
  };
}

/** Other programs use the prefix too, so only a near miss is an error. */
function refuseMisspelt(variables: Map<string, Variable>, names: string[]): void {
  for (const [name, { where }] of variables) {
    const rest = name.slice(PREFIX.length);
    if (!name.startsWith(PREFIX) || names.includes(rest)) continue;
    // By spelling, MODEL is nearest to MODE.
    const meant = rest === "MODEL" ? "MODELS_WORKER" : findMisspelt(rest, names);
    if (meant) throw new InputError(`${where}: Unknown setting ${name}. Did you mean "${PREFIX}${meant}"?`);
  }
}

function listKeys(schema: z.core.$ZodType, path: string[]): SettingKey[] {
  const def = (schema as z.core.$ZodTypes)._zod.def;
  if ("innerType" in def) return listKeys(def.innerType, path);
  switch (def.type) {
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
