import { join } from "node:path";
import * as z from "zod";
import { Host, Seconds, Text, Usd, VariableName } from "./fields.ts";
import { resolvePath } from "./home.ts";
import { quote, refuse } from "./input.ts";
import { readTextIfPresent } from "../base/text_file.ts";
import { validate } from "./validate.ts";
import { parseYaml } from "./yaml.ts";

/** Matches a malformed parameter, like `{start-date}` or `{2nd}`, which would reach the program unfilled. */
const BAD_PARAMETER =
  /(?<![$\\{@^%])\{(?:[A-Za-z_]\w*(?:-[A-Za-z]\w*)+|\d+[A-Za-z_]\w*|(?=\w*[^\P{L}A-Za-z])[\p{L}\w]+)\}/u;

const Command = Text.refine(
  (command) => !BAD_PARAMETER.test(command),
  "has a parameter with a bad name. Use ASCII letters, digits and _, starting with a letter, as in {start_date}",
);

/** An entry of projects.yaml. A field that is left out sets no limit. */
export const ProjectEntry = z.object({
  name: Text.regex(/^\P{C}+$/u, "must be one line"),
  path: Text,
  description: z.string().trim().optional(),
  triggers: z.array(Text).default([]),
  commands: z.record(z.string().regex(/\S/, "needs a name"), Command).default({}),
  run_instructions: z.string().trim().optional(),
  requires_file: z.boolean().default(false),
  timeout: Seconds.optional(),
  venv: Text.optional(),
  // Taking out the last host must not lift the limit.
  network: z.array(Host).nullable().transform((hosts) => hosts ?? []).optional(),
  secrets: z.array(VariableName).default([]),
  budget: Usd.optional(),
  allow_hosts: z.array(Host).optional(),
  local_only: z.boolean().default(false),
});
/** `path` and `venv` are absolute. */
export type Project = z.infer<typeof ProjectEntry>;

const ProjectsFile = z.object({ projects: z.array(ProjectEntry).default([]) });

/** Does not look for the folders, so that one unplugged disk leaves the other projects usable. */
export function loadProjects(home: string, env: Record<string, string>): Project[] {
  const file = join(home, "projects.yaml");
  const input = parseYaml(readTextIfPresent(file, "the projects in") ?? "", file);
  if (Array.isArray(input.data)) refuse(input, [], 'The list needs a line "projects:" above it.');
  const seen = new Map<string, number>();
  return validate(ProjectsFile, input).projects.map((entry, index) => {
    const first = seen.get(entry.name.toLowerCase());
    if (first !== undefined) {
      const problem = `The name ${quote(entry.name)} is already used at ${input.where(["projects", first, "name"])}.`;
      refuse(input, ["projects", index, "name"], problem);
    }
    seen.set(entry.name.toLowerCase(), index);
    const path = resolvePath(entry.path, home, env);
    return { ...entry, path, ...entry.venv && { venv: resolvePath(entry.venv, path, env) } };
  });
}
