import { InputError } from "../base/errors.ts";
import { didYouMean } from "../base/suggest.ts";
import { quote } from "./input.ts";
import type { Project } from "./projects.ts";

/** Ignores case. */
export function findProject(projects: Project[], name: string): Project {
  const project = projects.find((project) => project.name.toLowerCase() === name.toLowerCase());
  if (project) return project;
  const names = projects.map((project) => project.name);
  const remedy = names.length === 0
    ? " Register it in projects.yaml, which `agentcore init` creates."
    : didYouMean(name, names) || " `agentcore projects` lists them.";
  throw new InputError(`There is no project ${quote(name)}.${remedy}`);
}
