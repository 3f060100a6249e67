import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { InputError } from "../base/errors.ts";
import { explainFileError } from "../base/text_file.ts";

export function findHome(env: Record<string, string>): string {
  return resolvePath(env.AGENTCORE_HOME?.trim() || "~/.agentcore", ".", env);
}

/** Creates the folder if need be. It holds keys and every run's content, so only its owner may enter. */
export function ensureHome(home: string): void {
  try {
    Deno.mkdirSync(home, { recursive: true, mode: 0o700 });
    const { mode, uid } = Deno.statSync(home);
    // A sticky folder, such as /tmp, is shared on purpose, so its mode must not change.
    if (mode !== null && mode & 0o077 && !(mode & 0o1000) && uid === Deno.uid()) Deno.chmodSync(home, 0o700);
  } catch (error) {
    const remedy = "Set AGENTCORE_HOME to a folder that you can write.";
    throw new InputError(`Cannot create the home folder ${home}: ${explainFileError(error)}. ${remedy}`, {
      cause: error,
    });
  }
}

/** Expands a leading `~`, and takes a relative path from `base`. */
export function resolvePath(path: string, base: string, env: Record<string, string>): string {
  return resolve(base, /^~(\/|$)/.test(path) ? join(env.HOME || homedir(), path.slice(1)) : path);
}
