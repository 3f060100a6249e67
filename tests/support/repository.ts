import assert from "node:assert/strict";
import { PATH } from "./needs.ts";

/** Makes the folder a repository with one commit, and then runs the shell commands in `more` there. */
export function commitAll(folder, more = "") {
  const script = `git init -q; git add .; git -c user.name=T -c user.email=t@example.com commit -qm first; ${more}`;
  const options = { args: ["-ec", script], cwd: folder, clearEnv: true, env: { PATH } };
  const { success, stderr } = new Deno.Command("sh", options).outputSync();
  assert.ok(success, new TextDecoder().decode(stderr));
}
