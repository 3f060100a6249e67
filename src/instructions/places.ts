/** Where instructions and skills are looked for, and which of them a run may be shown. */
import { dirname, join } from "node:path";
import { isWithin } from "../base/paths.ts";
import { repositoryOf } from "../base/repository.ts";
import type { Settings } from "../config/settings.ts";
import { foldName } from "../workspace/paths.ts";

export interface InstructionPlaces {
  workspace: string;
  /** From the top of the repository down to the workspace. Outside a repository, only the workspace. */
  project: string[];
  /** agentcore's own folder and the user's. Only an owner's runs get what is in them. */
  own?: { home: string; userHome?: string };
  /** Whether a real path may be shown as the project's. Above the workspace, only one that ends like `expected` may. */
  admits(real: string, expected: RegExp): boolean;
}

/** `workspace` has its links resolved. */
export function placesOf({ home: given, env }: Settings, workspace: string, isOwner: boolean): InstructionPlaces {
  const home = realPathOf(given) ?? given;
  // A scratch folder is no part of a repository that happens to hold agentcore's own folder.
  const isScratch = isWithin(workspace, home);
  const top = isOwner && !isScratch && repositoryOf(workspace) || workspace;
  const project = [workspace];
  while (project[0] !== top) project.unshift(dirname(project[0]!));
  return {
    workspace,
    project,
    own: isOwner ? { home, userHome: env.HOME || undefined } : undefined,
    admits(real, expected) {
      if (!isScratch && isWithin(foldName(real), foldName(home))) return false;
      return isWithin(real, workspace) || isWithin(real, top) && expected.test(real);
    },
  };
}

/** Nothing if the path leads nowhere. */
export function realPathOf(...parts: string[]): string | undefined {
  try {
    return Deno.realPathSync(join(...parts));
  } catch {
    return undefined;
  }
}
