/** Reads the manual, and runs its commands. */
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { LAUNCHER } from "../support/agentcore.ts";

export const ROOT = join(import.meta.dirname, "../..");
export const read = (path) => Deno.readTextFileSync(join(ROOT, path));
export const PAGES = [...Deno.readDirSync(join(ROOT, "docs"))].flatMap(({ name }) =>
  name.endsWith(".md") ? `docs/${name}` : []
).concat("README.md");

export const FENCED = /^```(\w*)\n([^]*?)^```$/gm;

export function blocksIn(text, ...languages) {
  return [...text.matchAll(FENCED)].flatMap(([, language, code]) => languages.includes(language) ? code : []);
}

/** A line that is continued counts as one, and loses its prompt and its comment. */
export function commandsIn(text) {
  return blocksIn(text, "sh", "console").flatMap((code) => code.replace(/ \\\n */g, " ").split("\n"))
    .map((line) => line.replace(/^\$ | +# .*/g, "")).filter(Boolean);
}

/** Runs the lines in one shell, in the site's workspace. All must succeed, and what they leave running is stopped. */
export async function inShell({ environment, user, home, workspace }, ...lines) {
  if (!existsSync(user.join(".agentcore"))) Deno.symlinkSync(home.path, user.join(".agentcore"));
  const script = ["exec 2>&1", `trap 'jobs -pr | xargs kill 2>/dev/null || true; wait' EXIT`, ...lines].join("\n");
  const { success, stdout } = await new Deno.Command("bash", {
    args: ["-e", "-o", "pipefail", "-c", script],
    cwd: workspace.path,
    clearEnv: true,
    env: { ...environment, PATH: `${dirname(LAUNCHER)}:${environment.PATH}` },
  }).output();
  const printed = new TextDecoder().decode(stdout);
  assert.ok(success, `${lines.join("\n")}\n\n${printed}`);
  return printed;
}
