import { writeStarterSettings } from "../../service/home.ts";
import type { CliCommand, CliInvocation } from "../command.ts";
import { offerPull } from "../pull.ts";

export default function define(command: CliCommand): void {
  command.examples("init").handle(init).jsonFlag()
    .option("-y, --yes", "pull a model without asking, if Ollama has none");
}

async function init(invocation: CliInvocation<{ json?: boolean; yes?: boolean }>): Promise<void> {
  const { terminal, flags } = invocation;
  const service = await invocation.service();
  const { home } = service.settings;
  const files = await writeStarterSettings(home);
  if (!flags.json) terminal.out.lines(files.map(({ path, created }) => `${created ? "Wrote" : "Kept "} ${path}`));
  const pulled = await offerPull(terminal, service, flags);
  if (flags.json) terminal.out.json({ home, files, pulled });
  else terminal.out.line("Every setting is optional. `agentcore doctor` shows what was found on this machine.");
}
