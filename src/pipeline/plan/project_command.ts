/** A project's registered command as a plan of one node. */
import { InputError, ToolError } from "../../base/errors.ts";
import { didYouMean } from "../../base/suggest.ts";
import type { Project } from "../../config/projects.ts";
import { NODE_ID, type Plan } from "../../protocol/plan.ts";
import { bindShellData, PARAMETER, shellPlaceholders } from "../../tools/shell/shell_data.ts";

function commandOf(project: Project, name: string): string {
  const names = Object.keys(project.commands);
  if (names.includes(name)) return project.commands[name] as string;
  const help = didYouMean(name, names) || (names.length > 0 ? ` It has ${names.join(", ")}.` : "");
  throw new InputError(`Project ${project.name} has no command "${name}".${help}`);
}

/** The parameters that the user or the task must give. `{file}` comes from `--file`. */
export function parametersOf(project: Project, command: string): string[] {
  return shellPlaceholders(commandOf(project, command)).filter((name) => name !== "file");
}

export function commandPlan(project: Project, name: string, params: Record<string, string>, file?: string): Plan {
  const template = commandOf(project, name);
  const wanted = parametersOf(project, name);
  const what = `The command ${name} of project ${project.name}`;
  const unknown = Object.keys(params).find((param) => !wanted.includes(param));
  if (unknown) throw new InputError(`${what} has no parameter "${unknown}".${didYouMean(unknown, wanted)}`);
  const missing = wanted.filter((param) => !Object.hasOwn(params, param));
  if (missing.length > 0) throw new InputError(`${what} needs ${missing.map((p) => `--param ${p}=VALUE`).join(" ")}`);
  if (!file && shellPlaceholders(template).includes("file")) throw new InputError(`${what} needs --file PATH`);

  const values = new Map(Object.entries({ ...params, file }));
  try {
    const command = bindShellData(template, PARAMETER, (match) => values.get(match[1] as string));
    const node = { id: NODE_ID.test(name) ? name : "command", tool: "shell", args: { command }, needs: [], checks: [] };
    return { goal: `${project.name}: ${name}`, network: project.network ?? [], nodes: [node] };
  } catch (error) {
    throw error instanceof ToolError ? new InputError(`${what}: ${error.message}`) : error;
  }
}
