/** A loopback that outlasts a runner, so that a background server stays in reach when the mounts change. */

export interface SharedNetwork extends AsyncDisposable {
  /** What the backend needs in order to join it: the id of a process, or the name of a container. */
  id: string;
}

/** It prints its id, and ends with its stdin, as a runner does. */
export const HOLDER = ["/bin/sh", "-c", "echo $$; read -r _"];

/** Takes a process that runs `HOLDER` in a network of its own. Returns nothing if it does not start. */
export async function holdNetwork(holder: Deno.ChildProcess, name?: string): Promise<SharedNetwork | undefined> {
  const reader = holder.stdout.getReader();
  const pid = new TextDecoder().decode((await reader.read()).value).trim();
  async function release(): Promise<void> {
    await Promise.allSettled([holder.stdin.close(), reader.cancel(), holder.stderr.cancel(), holder.status]);
  }
  if (pid) return { id: name ?? pid, [Symbol.asyncDispose]: release };
  await release();
}
