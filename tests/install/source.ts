import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { join, relative } from "node:path";
import { tempFolder } from "../support/temp.ts";

const ROOT = join(import.meta.dirname, "../..");

/** A copy of the source as it stands, committed or not, with nothing built. */
export function copyOfSource() {
  const folder = tempFolder();
  const isSource = (path) => !/^(\.git|\.cache|dist|node_modules|tests)$/.test(relative(ROOT, path));
  cpSync(ROOT, folder.join("agentcore"), { recursive: true, filter: isSource });
  return folder;
}

/** Runs a command line with this machine's settings, which npm and Deno need to reach their packages. */
export async function attempt(line, cwd, env = {}) {
  const { success, stdout, stderr } = await new Deno.Command("sh", { args: ["-ec", line], cwd, env }).output();
  return { success, output: await new Blob([stdout, stderr]).text() };
}

export async function sh(line, cwd, env) {
  const { success, output } = await attempt(line, cwd, env);
  assert.ok(success, `${line}\n${output}`);
}
