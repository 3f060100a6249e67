import { InputError } from "../base/errors.ts";
import { didYouMean } from "../base/suggest.ts";
import type { Profile, Settings } from "./settings.ts";

const LOOKING = ["read_file", "list_files", "search_files"];

const BUILT_IN: Record<string, Profile> = {
  coder: { role: "Write or change the code that the task needs, and say what you changed." },
  tester: {
    role: "Write tests for the work, run them, and report what passes and what fails.",
    tools: [...LOOKING, "write_file", "edit_file", "shell", "run_code"],
  },
  reviewer: { role: "Read the work, and report what is wrong or missing, or that it is sound.", tools: LOOKING },
  researcher: {
    role: "Find the facts that the task needs, and report them with their sources.",
    tools: [...LOOKING, "web_search", "http_fetch"],
  },
};

export function profilesOf({ profiles }: Settings): Map<string, Profile> {
  return new Map(Object.entries({ ...BUILT_IN, ...profiles }));
}

export function findProfile(settings: Settings, name: string): Profile {
  const profiles = profilesOf(settings);
  const found = profiles.get(name);
  if (found) return found;
  const names = [...profiles.keys()];
  throw new InputError(
    `There is no profile "${name}".${didYouMean(name, names) || ` There are: ${names.join(", ")}.`}`,
  );
}
