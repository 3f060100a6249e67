/** agent.yaml: what an agent is and what it needs. What it does not declare is denied. */
import * as z from "zod";
import { Host, Seconds, Text } from "../config/fields.ts";
import { type Input, quote, refuse } from "../config/input.ts";
import { validate } from "../config/validate.ts";
import { parseYaml } from "../config/yaml.ts";
import { PROVIDERS } from "../models/spec.ts";
import { InputError } from "../base/errors.ts";
import { findMisspelt } from "../base/suggest.ts";
import type { Code } from "./code.ts";

export const MANIFEST = "agent.yaml";

export const AgentName = Text.regex(
  /^[A-Za-z\d][\w.-]{0,47}$/,
  "must be up to 48 letters, digits, dots, dashes and underscores, such as my-agent",
);

/** It is shown in the approval, where a long text could push the permissions off the screen. */
const ShortText = Text.max(300, "must be at most 300 characters");

/** An agent may call another provider by itself, so a name is refused only if it looks like a typo for one of ours. */
const Provider = ShortText.normalize("NFKC").toLowerCase().superRefine((name, context) => {
  const meant = findMisspelt(name, PROVIDERS);
  if (meant && meant !== name) context.addIssue(`is not known. Did you mean "${meant}"?`);
});

const MB_PER_UNIT = { k: 1 / 1024, m: 1, g: 1024 };

const Megabytes = Text.transform((text, context) => {
  const [, amount, unit = "m"] = /^(\d+(?:\.\d+)?) ?(?:([kmg])i?b?)?$/.exec(text.toLowerCase()) ?? [];
  const mb = Math.round(Number(amount) * MB_PER_UNIT[unit as keyof typeof MB_PER_UNIT]);
  if (mb >= 16 && mb <= 2 ** 20) return mb;
  context.addIssue({ code: "custom", message: "must be a size from 16MB to 1024GB, such as 512MB or 2GB" });
  return z.NEVER;
});

const Schema = z.strictObject({
  name: AgentName,
  display_name: ShortText.optional(),
  version: ShortText.optional(),
  description: ShortText.optional(),
  author: z.strictObject({ name: ShortText.optional(), github: ShortText.optional() }).optional(),
  runtime: z.strictObject({
    entry_point: Text.regex(/^[\w./-]+:[A-Za-z_]\w*$/, "must be MODULE:FUNCTION, such as src/agent:create_agent"),
    dependencies: Text.optional(),
    default_model: z.strictObject({ provider: Provider, model: ShortText }).optional(),
    resources: z.strictObject({
      max_memory: Megabytes.optional(),
      max_cpu: z.number().min(0.01).optional(),
      max_duration: Seconds.default(300),
      max_session_duration: Seconds.default(3600),
    }).prefault({}),
  }),
  permissions: z.strictObject({
    network: z.array(z.strictObject({ domain: Host, reason: ShortText.optional() })).max(
      50,
      "must have at most 50 hosts",
    )
      .default([]),
    filesystem: z.strictObject({
      workspace: z.enum(["none", "readonly", "readwrite"]).default("none"),
      /** The credential files that it may read, by their paths in the workspace. All others are hidden. */
      credentials: z.array(ShortText).max(20, "must have at most 20 files").default([]),
    }).prefault({}),
  }).prefault({}),
});

export interface EntryPoint {
  language: "python" | "typescript";
  /** Relative to the agent's folder. */
  file: string;
  function: string;
}

export type Manifest = z.infer<typeof Schema> & { entry: EntryPoint };

export function readManifest(code: Code): Manifest {
  const text = code.read(MANIFEST);
  if (text === undefined) throw new InputError(`There is no ${code.show(MANIFEST)}.`);
  const input = parseYaml(text, code.show(MANIFEST));
  const manifest = validate(Schema, input);
  const { entry_point, dependencies } = manifest.runtime;
  if (dependencies !== undefined && !code.has(dependencies)) {
    refuse(input, ["runtime", "dependencies"], `The agent has no file ${quote(dependencies)}.`);
  }
  return { ...manifest, entry: findEntry(entry_point, code, input) };
}

/** The module may be written as a path, with or without its ending, or with dots as in Python. */
function findEntry(entryPoint: string, code: Code, input: Input): EntryPoint {
  const [written = "", name = ""] = entryPoint.replace(/^\.\//, "").split(":");
  const path = written.replaceAll(".", "/");
  const candidates = [`${path}.py`, `${path}/__init__.py`, `${path}.ts`, `${path}.js`];
  const file = (/\.(py|m?[tj]s)$/.test(written) ? [written, ...candidates] : candidates).find(code.has);
  if (file) return { language: file.endsWith(".py") ? "python" : "typescript", file, function: name };
  const expected = /\.(py|m?[tj]s)$/.test(written) ? written : `${path}.py or ${path}.ts`;
  refuse(
    input,
    ["runtime", "entry_point"],
    `The entry point needs the file ${expected}, which the agent does not have.`,
  );
}
