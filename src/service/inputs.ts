/** Checks of what a caller sends, so that a front end can name the field that is wrong. */
export { Count, Text, Usd, Word as UserId } from "../config/fields.ts";
export { findProject } from "../config/find_project.ts";
export { formatPath, type Path } from "../config/input.ts";
export type { Project } from "../config/projects.ts";
export { validate } from "../config/validate.ts";
export { parametersOf } from "../pipeline/plan/project_command.ts";
export { openWorkspace } from "../workspace/workspace.ts";
