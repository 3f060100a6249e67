/** Where a new file is written before it is renamed into place. A killed process must not leave it in the workspace. */
import { join } from "node:path";

const SET_GROUP_ID = 0o2000;

/** `work` gets a path that does not exist yet. It may be called twice, so its last act must be the rename. */
export async function withDraft(folder: string, work: (draft: string) => Promise<void>): Promise<void> {
  const outside = await Deno.makeTempDir({ prefix: "agentcore-draft-" }).catch(() => undefined);
  try {
    if (outside !== undefined && canMove(outside, folder)) return await work(join(outside, "draft"));
  } catch (error) {
    // Two mounts of one device look alike until a rename between them fails.
    if ((error as NodeJS.ErrnoException).code !== "EXDEV") throw error;
  } finally {
    if (outside !== undefined) await Deno.remove(outside, { recursive: true }).catch(() => {});
  }
  await withSweeper(join(folder, `.agentcore-${crypto.randomUUID()}.tmp`), work);
}

/** A shared folder gives its group only to files that are made inside it. */
function canMove(from: string, to: string): boolean {
  const { dev, mode } = Deno.statSync(to);
  return Deno.statSync(from).dev === dev && !(mode! & SET_GROUP_ID);
}

/** A shell waits for its input to close, which happens however this process ends, and then removes the draft. */
async function withSweeper(draft: string, work: (draft: string) => Promise<void>): Promise<void> {
  const sweeper = new Deno.Command("/bin/sh", {
    args: ["-c", 'read -r _; rm -f -- "$0"', draft],
    clearEnv: true,
    env: { PATH: "/usr/bin:/bin" },
    stdin: "piped",
    stdout: "null",
    stderr: "null",
    detached: true,
  }).spawn();
  try {
    await work(draft);
  } finally {
    await sweeper.stdin.close();
    await sweeper.status;
  }
}
