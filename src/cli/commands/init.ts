import { join } from "node:path";
import { CONFIG_TEMPLATE, ENV_TEMPLATE, PROJECTS_TEMPLATE } from "../../config/load.ts";
import type { Invocation } from "../invocation.ts";
import { offerPull } from "../pull.ts";

const STARTERS = { "config.yaml": CONFIG_TEMPLATE, "projects.yaml": PROJECTS_TEMPLATE, ".env": ENV_TEMPLATE };

export default async function init(invocation: Invocation<{ json?: boolean; yes?: boolean }>): Promise<void> {
  const { terminal, flags } = invocation;
  const service = await invocation.service();
  const { home } = service.settings;
  const files = await Promise.all(
    Object.entries(STARTERS).map(async ([name, text]) => {
      const path = join(home, name);
      return { path, created: await createIfAbsent(path, text) };
    }),
  );
  if (!flags.json) terminal.out.lines(files.map(({ path, created }) => `${created ? "Wrote" : "Kept "} ${path}`));
  const pulled = await offerPull(terminal, service, flags);
  if (flags.json) terminal.out.json({ home, files, pulled });
  else terminal.out.line("Every setting is optional. `agentcore doctor` shows what was found on this machine.");
}

async function createIfAbsent(path: string, text: string): Promise<boolean> {
  try {
    await Deno.writeTextFile(path, text, { createNew: true, mode: 0o600 });
    return true;
  } catch (error) {
    if (error instanceof Deno.errors.AlreadyExists) return false;
    throw error;
  }
}
