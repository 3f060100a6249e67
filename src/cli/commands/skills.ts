import { join } from "node:path";
import { listSkills } from "../../service/skills.ts";
import type { CliCommand, CliInvocation } from "../command.ts";
import { toned } from "../output.ts";

export default function define(command: CliCommand): void {
  command.examples("skills").handle(printSkills).jsonFlag()
    .option("--workspace <folder>", "list them for this folder (default: the current one)");
}

export async function printSkills(invocation: CliInvocation<{ json?: boolean; workspace?: string }>): Promise<void> {
  const { terminal: { out, err }, flags } = invocation;
  const service = await invocation.service();
  const { skills, warnings } = await listSkills(service, flags.workspace ?? Deno.cwd());
  for (const warning of warnings) err.line(toned("warning", warning));
  if (flags.json) return out.json(skills);
  if (skills.length === 0) {
    const own = join(service.settings.home, "skills");
    return err.line(`No skills. Put one in .agents/skills/NAME/SKILL.md for this project, or under ${own} for all.`);
  }
  for (const { name, scope, description, path } of skills) {
    out.line(toned("heading", name), ` (${scope})`);
    out.lines([`  ${description}`, toned("quiet", `  ${path}`)]);
  }
}
