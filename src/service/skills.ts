import { placesOf } from "../instructions/places.ts";
import { findSkills, type Skill } from "../instructions/skills.ts";
import { hasRole } from "../users/roles.ts";
import { openWorkspace } from "../workspace/workspace.ts";
import type { Service } from "./service.ts";

/** The skills that a run in `folder` would be offered, and what is wrong with any. */
export async function listSkills(service: Service, folder: string): Promise<{ skills: Skill[]; warnings: string[] }> {
  const { root } = await openWorkspace(folder, { home: service.settings.home });
  const warnings: string[] = [];
  const places = placesOf(service.settings, root, hasRole(service, "owner"));
  const skills = await findSkills(places, (text) => warnings.push(text));
  return service.redactor.value({ skills, warnings });
}
