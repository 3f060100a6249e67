/** Agent Skills: folders with a SKILL.md, whose front matter says when the skill is of use. */
import { basename, dirname, join } from "node:path";
import { isWithin } from "../base/paths.ts";
import { oneLine } from "../base/text.ts";
import { readMarkdown } from "./markdown_file.ts";
import { type InstructionPlaces, realPathOf } from "./places.ts";

export const SKILL_FILE = "SKILL.md";
const SKILL_FOLDERS = [".agents/skills", ".claude/skills"];
const IN_SKILL_FOLDER = /\/\.(agents|claude)\/skills\/[^/]+\/SKILL\.md$/;
const MAX_NAME_CHARS = 64;
const MAX_DESCRIPTION_CHARS = 1024;

export interface Skill {
  name: string;
  description: string;
  /** Of its SKILL.md, with links resolved. */
  path: string;
  scope: "project" | "user";
}

/** Of two skills with one name, the closer to the work is kept. */
export async function findSkills(places: InstructionPlaces, warn: (text: string) => void): Promise<Skill[]> {
  const under = (folder: string): string[] => SKILL_FOLDERS.map((name) => join(folder, name));
  const { project, own } = places;
  const folders = {
    project: project.toReversed().flatMap(under),
    user: own ? [join(own.home, "skills"), ...own.userHome ? under(own.userHome) : []] : [],
  };
  const skills = new Map<string, Skill>();
  const seen = new Set<string>();
  for (const scope of ["project", "user"] as const) {
    for (const folder of folders[scope].flatMap(entriesOf)) {
      const path = realPathOf(folder, SKILL_FILE);
      if (!path || seen.has(path)) continue;
      // All of a skill's folder becomes readable, so a link must not make a skill of some other folder.
      const isAllowed = scope === "project"
        ? places.admits(path, IN_SKILL_FOLDER)
        : basename(path) === SKILL_FILE && !isWithin(own!.home, dirname(path));
      if (!isAllowed) {
        warn(`The skill in ${folder} was left out: it is a link to something that the run may not read.`);
        continue;
      }
      seen.add(path);
      const found = await readSkill(path, basename(folder), warn);
      const closer = found && skills.get(found.name);
      if (closer) warn(`The skill ${path} is hidden by ${closer.path}, which has the same name.`);
      else if (found) skills.set(found.name, { ...found, path, scope });
    }
  }
  return [...skills.values()];
}

function entriesOf(folder: string): string[] {
  try {
    return Array.from(Deno.readDirSync(folder), ({ name }) => join(folder, name)).sort();
  } catch {
    return [];
  }
}

/** Other fields are ignored. That includes `allowed-tools`, since only a person widens a grant. */
async function readSkill(
  path: string,
  folderName: string,
  warn: (text: string) => void,
): Promise<Pick<Skill, "name" | "description"> | undefined> {
  const text = readMarkdown(path, warn);
  if (text === undefined) return undefined;
  const frontMatter = /^---[ \t]*\n([^]*?)\n---[ \t]*(\n|$)/.exec(text)?.[1] ?? "";
  const description = await fieldOf(frontMatter, "description");
  if (!description) return void warn(`The skill ${path} was left out: its front matter has no description.`);
  const name = await fieldOf(frontMatter, "name") || folderName;
  if (name !== folderName || !/^[a-z0-9-]{1,64}$/.test(name)) {
    warn(`The skill ${path} should have the name of its folder, in lower-case letters, digits and hyphens.`);
  }
  return { name: oneLine(name, MAX_NAME_CHARS), description: oneLine(description, MAX_DESCRIPTION_CHARS) };
}

/** Each field is read alone, because many skills are not valid YAML: a colon in a plain description is common. */
async function fieldOf(frontMatter: string, key: string): Promise<string> {
  const [field = "", written = ""] = new RegExp(`^${key}[ \\t]*:(.*(?:\\n(?:[ \\t].*)?$)*)`, "m").exec(frontMatter) ??
    [];
  // Plain text needs no parser, and the parser is slow to load.
  if (!/^\s*["'|>]/.test(written)) return written.replace(/\s# .*/g, "").trim();
  const { parseYaml } = await import("../config/yaml.ts");
  try {
    return String((parseYaml(field, SKILL_FILE).data as Record<string, unknown>)[key]).trim();
  } catch {
    return written.trim();
  }
}
