import { join } from "node:path";
import type { CliCommand, CliInvocation } from "../command.ts";
import { toned } from "../output.ts";

export default function define(command: CliCommand): void {
  command.examples("projects").handle(projects).jsonFlag();
}

async function projects({ terminal: { out, err }, flags, service }: CliInvocation): Promise<void> {
  const { settings, redactor, projects: loaded } = await service();
  const projects = redactor.value(loaded);
  if (flags.json) return out.json(projects);
  if (projects.length === 0) {
    return err.line(
      `No projects. Add them to ${join(settings.home, "projects.yaml")}; \`agentcore init\` writes an example.`,
    );
  }
  for (const { name, path, description, triggers, commands } of projects) {
    const exists = await Deno.stat(path).then(() => true, () => false);
    out.line(toned("heading", name), `  ${path}`, exists ? "" : toned("bad", " (missing)"));
    if (description) out.line(`  ${description}`);
    if (triggers.length > 0) out.line(toned("quiet", `  triggers: ${triggers.join(", ")}`));
    out.lines(Object.entries(commands).map(([command, line]) => `  ${command}: ${line}`));
  }
}
