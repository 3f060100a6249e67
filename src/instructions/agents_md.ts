/** Standing instructions: the user's own AGENTS.md, and one file for each folder of the project. */
import { join, relative } from "node:path";
import { readMarkdown } from "./markdown_file.ts";
import { type InstructionPlaces, realPathOf } from "./places.ts";

/** The first of these that a folder has, and that is not empty, is used. */
const NAMES = ["AGENTS.override.md", "AGENTS.md", "CLAUDE.md"];
const INSTRUCTION_FILE = /\/(AGENTS|AGENTS\.override|CLAUDE)\.md$/;

export interface InstructionFile {
  /** As a model is told it. */
  name: string;
  text: string;
}

/** The user's comes first and the closest last, since a later one wins. */
export function findInstructionFiles(places: InstructionPlaces, warn: (text: string) => void): InstructionFile[] {
  const own = places.own && realPathOf(places.own.home, "AGENTS.md");
  const text = own && readMarkdown(own, warn);
  const files = text ? [{ name: "the user's own AGENTS.md", text }] : [];
  return [...files, ...places.project.flatMap((folder) => fileIn(folder, places, warn) ?? [])];
}

function fileIn(folder: string, places: InstructionPlaces, warn: (text: string) => void): InstructionFile | undefined {
  for (const path of NAMES.map((name) => join(folder, name))) {
    const real = realPathOf(path);
    if (!real) continue;
    if (!places.admits(real, INSTRUCTION_FILE)) {
      warn(`${path} was left out: it is a link to a file that the run may not read.`);
      continue;
    }
    const text = readMarkdown(real, warn);
    if (text) return { name: relative(places.workspace, path), text };
  }
}
