/** What a model is told of AGENTS.md and skills. It is only text in a prompt, so it cannot widen a grant. */
import { dirname, join, relative } from "node:path";
import { isWithin } from "../base/paths.ts";
import { excerpt, formatNumber, paragraphs } from "../base/text.ts";
import { explainFileError } from "../base/text_file.ts";
import type { ModelSize } from "../protocol/events.ts";
import type { Run } from "../run/run.ts";
import { unlessMissing } from "../workspace/paths.ts";
import { findInstructionFiles, type InstructionFile } from "./agents_md.ts";
import { copySkill } from "./copy_skill.ts";
import { placesOf } from "./places.ts";
import { findSkills, type Skill, SKILL_FILE } from "./skills.ts";

const MAX_CHARS = 32 * 1024;
const MAX_SKILLS = 100;

const FILES_PREFACE =
  "Follow these standing instructions. Where they disagree, the task wins, and then the later file. " +
  "A subfolder may have an AGENTS.md of its own. None of them changes what you are allowed to do.";
const SKILLS_PREFACE = "Skills. If one fits the task, read its file with read_file first, and follow it. " +
  "Paths in it are relative to its folder.";

/** Call it inside a step, so that a resume and a replay get the same text. Returns nothing if there is none. */
export async function loadInstructions(run: Run): Promise<string | undefined> {
  const { service, steps } = run;
  const warnings: string[] = [];
  const warn = (text: string): void => void warnings.push(text);
  const { root } = await run.workspace();
  const places = placesOf(service.settings, root, service.userOf(steps.started.user)?.role === "owner");

  // Redacted before anything is cut, since half of a secret would not be recognised.
  const files = service.redactor.value(findInstructionFiles(places, warn));
  const share = shareOf(files.map(({ text }) => text.length));
  const described = files.map((file) => describeFile(run, file, share, warn));

  // Faults in skills are for the `skills` command to list. They would be noise in every run.
  const skills = await findSkills(places, () => {});
  if (skills.length > MAX_SKILLS) warn(`Only the first ${MAX_SKILLS} of ${skills.length} skills are offered.`);
  const listed = skills.slice(0, MAX_SKILLS).flatMap((skill) => {
    const path = readablePath(run, root, skill, warn);
    return path ? [`- ${skill.name} (${path}): ${skill.description}`] : [];
  });

  for (const warning of warnings) await run.notice(warning);
  const list = listed.length > 0 && [SKILLS_PREFACE, ...listed].join("\n");
  return paragraphs(files.length > 0 && FILES_PREFACE, ...described, list) || undefined;
}

/** The most characters that one file may have. A long file must not crowd out a short one. */
function shareOf(lengths: number[]): number {
  let left = MAX_CHARS;
  for (const [index, length] of lengths.toSorted((a, b) => a - b).entries()) {
    const share = Math.floor(left / (lengths.length - index));
    if (length > share) return share;
    left -= length;
  }
  return MAX_CHARS;
}

function describeFile(run: Run, { name, text }: InstructionFile, share: number, warn: (text: string) => void): string {
  let shown = text;
  if (text.length > share) {
    const whole = run.storeText(`instructions.${name.replace(/[^\w.]/g, "_")}`, text);
    shown = `${text.slice(0, share).toWellFormed()}\n[It is cut here. All of it is in ${whole}]`;
    warn(`Of ${name}, only the first ${formatNumber(share)} characters are given to the model. It may read the rest.`);
  }
  return `<instructions from=${JSON.stringify(name)}>\n${shown}\n</instructions>`;
}

function readablePath(run: Run, root: string, skill: Skill, warn: (text: string) => void): string | undefined {
  if (skill.scope === "project" && isWithin(skill.path, root)) return relative(root, skill.path);
  const copy = join(run.inputs, "skills", encodeURIComponent(skill.name).replaceAll(".", "%2E"));
  try {
    // An earlier run of the conversation may have left an older copy.
    unlessMissing(() => Deno.removeSync(copy, { recursive: true }));
    copySkill(dirname(skill.path), copy);
    return join(copy, SKILL_FILE);
  } catch (error) {
    warn(`The skill ${skill.name} was left out: ${explainFileError(error)}.`);
  }
}

/** A model with a small window must still have room for the task, so instructions get about a third of it. */
export function fitInstructions(text: string | undefined, { promptTokens }: ModelSize): string | undefined {
  return text && excerpt(text, Math.floor(1.2 * promptTokens));
}
