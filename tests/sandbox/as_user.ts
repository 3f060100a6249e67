import assert from "node:assert/strict";

export const GIT = "git -c user.name=T -c user.email=t@example.com -c init.defaultBranch=main";

/** Runs a script outside the sandbox, as the user would. */
export function asUser(root, script, folder = "work") {
  const env = { PATH: Deno.env.get("PATH"), HOME: root.join("user") };
  const options = { args: ["-ec", script], cwd: root.join(folder), env, clearEnv: true };
  const { success, stdout, stderr } = new Deno.Command("sh", options).outputSync();
  assert.ok(success, new TextDecoder().decode(stderr));
  return new TextDecoder().decode(stdout);
}
