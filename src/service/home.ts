/** The files of the home folder. These functions also work when the settings cannot be loaded. */
import { join } from "node:path";
import { findHome } from "../config/home.ts";
import { createRedactor } from "../config/secrets.ts";
import { defaultSettings } from "../config/settings.ts";
import { CONFIG_TEMPLATE, ENV_TEMPLATE, PROJECTS_TEMPLATE } from "../config/templates.ts";
import type { Service } from "../run/run.ts";
import type { Redactor } from "../secrets/redact.ts";

export { parseDotenv } from "../config/dotenv.ts";
export { findHome, type Redactor };

const STARTERS = { "config.yaml": CONFIG_TEMPLATE, "projects.yaml": PROJECTS_TEMPLATE, ".env": ENV_TEMPLATE };

/** Writes the settings files that do not exist yet. */
export function writeStarterSettings(home: string): Promise<{ path: string; created: boolean }[]> {
  return Promise.all(
    Object.entries(STARTERS).map(async ([name, text]) => {
      const path = join(home, name);
      try {
        await Deno.writeTextFile(path, text, { createNew: true, mode: 0o600 });
        return { path, created: true };
      } catch (error) {
        if (error instanceof Deno.errors.AlreadyExists) return { path, created: false };
        throw error;
      }
    }),
  );
}

/** A redactor that needs no settings. It knows only the secrets in `env`. */
export function redactorOfEnv(env: Record<string, string>): Redactor {
  return createRedactor({ ...defaultSettings(findHome(env)), env });
}

/** It also knows the secrets of the run's credential files, for content that is not from its journal. */
export function redactorOfRun({ store }: Service, id: string): Redactor {
  return store.redactorOf(id);
}
