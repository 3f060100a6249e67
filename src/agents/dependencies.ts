/** Reads requirements.txt or package.json as plain names with versions, which is all that the install step takes. */
import { dirname, join } from "node:path";
import { isPackageName } from "../../sandbox/packages.ts";
import type { Packages } from "../../sandbox/sandbox.ts";
import { isMap, quote, refuse } from "../config/input.ts";
import { parseYaml } from "../config/yaml.ts";
import { InputError } from "../protocol/errors.ts";
import type { Code } from "./code.ts";
import type { Manifest } from "./manifest.ts";

const ONLY_NAMES = "Only a package's name and version can be given, with no option, path or URL";

/** An agent that names no file has the usual one of its language read, if it is there. */
export function readDependencies(code: Code, { entry, runtime }: Manifest): Packages {
  return entry.language === "python"
    ? { manager: "pip", names: requirements(code, join(runtime.dependencies ?? "requirements.txt"), new Set()) }
    : { manager: "npm", names: npmDependencies(code, runtime.dependencies ?? "package.json") };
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
  const listed = isMap(input.data) ? input.data.dependencies ?? {} : undefined;
  if (!isMap(listed)) {
    refuse(input, ["dependencies"], 'It must be an object whose "dependencies" map names to versions.');
  }
  return Object.entries(listed).map(([name, version]) => {
    const spec = version === "" ? name : `${name}@${version}`;
    if (typeof version === "string" && isPackageName("npm", spec)) return spec;
    return refuse(input, ["dependencies", name], `${ONLY_NAMES}, as in "zod": "^4.1.0".`);
  });
}
