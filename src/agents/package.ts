import { dirname, join } from "node:path";
import * as z from "zod";
import { isPackageName } from "../../sandbox/packages.ts";
import type { Packages } from "../../sandbox/sandbox.ts";
import { InputError } from "../base/errors.ts";
import { isObject } from "../base/json.ts";
import { quote, refuse } from "../config/input.ts";
import { parseYaml } from "../config/yaml.ts";
import type { Code } from "./code.ts";
import { type Manifest, readManifest } from "./manifest.ts";

const ONLY_NAMES = "Only a package's name and version can be given, with no option, path or URL";

export const AgentOrigin = z.object({
  /** A folder, or a repository's URL. */
  source: z.string(),
  ref: z.string().optional(),
  commit: z.string().optional(),
  /** The hash of all the files, including the manifest. */
  digest: z.string().regex(/^[\da-f]{64}$/),
});
export type AgentOrigin = z.infer<typeof AgentOrigin>;

/** An agent as its author made it. */
export interface Package {
  origin: AgentOrigin;
  /** The folder that holds our copy of its files. */
  code: string;
  manifest: Manifest;
  dependencies: Packages;
}

/**
 * Dependencies are only names and versions, since the install step accepts nothing else. If the manifest names no file
 * of them, the usual file of the agent's language is read, if it exists.
 */
export function readPackage(code: Code): Pick<Package, "manifest" | "dependencies"> {
  const manifest = readManifest(code);
  const file = manifest.runtime.dependencies;
  const dependencies: Packages = manifest.entry.language === "python"
    ? { manager: "pip", names: requirements(code, join(file ?? "requirements.txt"), new Set()) }
    : { manager: "npm", names: npmDependencies(code, file ?? "package.json") };
  return { manifest, dependencies };
}

function requirements(code: Code, file: string, seen: Set<string>): string[] {
  if (seen.has(file)) return [];
  seen.add(file);
  return logicalLines(code.read(file) ?? "").flatMap(({ text, number }) => {
    const place = `${code.show(file)}:${number}`;
    const [, included] = /^(?:-r|--requirement)[ =]*(\S+)$/.exec(text) ?? [];
    if (included) {
      const other = join(dirname(file), included);
      if (!code.has(other)) throw new InputError(`${place}: The agent has no file ${quote(other)}.`);
      return requirements(code, other, seen);
    }
    const [spec = "", ...marker] = text.replace(/\s--hash[= ]\S+/g, "").split(";").map((part) => part.trim());
    const name = [spec.replace(/\s*([<>=!~,[\]]+)\s*|\s*[()]/g, "$1"), ...marker].join(";");
    if (!isPackageName("pip", name)) throw new InputError(`${place}: ${ONLY_NAMES}, as in anthropic>=1.0.`);
    return name;
  });
}

/** Without comments and blanks, and with a line that ends in a backslash joined to the next. */
function logicalLines(source: string): { text: string; number: number }[] {
  const lines: { text: string; number: number }[] = [];
  let continued = false;
  for (const [index, written] of source.split("\n").entries()) {
    const line = written.replace(/(^|\s)#.*/s, "").trimEnd();
    if (!continued) lines.push({ text: "", number: index + 1 });
    continued = line.endsWith("\\");
    lines.at(-1)!.text += continued ? line.slice(0, -1) : line;
  }
  return lines.map(({ text, number }) => ({ text: text.trim(), number })).filter(({ text }) => text);
}

function npmDependencies(code: Code, file: string): string[] {
  const input = parseYaml(code.read(file) ?? "{}", code.show(file));
  const listed = isObject(input.data) ? input.data.dependencies ?? {} : undefined;
  if (!isObject(listed)) {
    refuse(input, ["dependencies"], 'It must be an object whose "dependencies" map names to versions.');
  }
  return Object.entries(listed).map(([name, version]) => {
    const spec = version === "" ? name : `${name}@${version}`;
    if (typeof version === "string" && isPackageName("npm", spec)) return spec;
    return refuse(input, ["dependencies", name], `${ONLY_NAMES}, as in "zod": "^4.1.0".`);
  });
}
