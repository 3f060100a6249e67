import { findProgram, searchPath } from "../paths.ts";

/** Starts the `docker` command with piped streams. */
export type Docker = (args: string[], signal?: AbortSignal) => Deno.ChildProcess;

export function dockerClient(hostEnv: Record<string, string>): Docker {
  const program = findProgram("docker", searchPath(hostEnv));
  if (!program) throw new Error("docker is not on PATH; install Docker");
  const needed = /^(DOCKER_|BUILDX_|XDG_|(PATH|HOME|SSH_AUTH_SOCK)$)/;
  const env = Object.fromEntries(Object.entries(hostEnv).filter(([name]) => needed.test(name)));
  // It is detached so that Ctrl-C at the terminal reaches only agentcore, which then ends things in order.
  const options = { env, clearEnv: true, detached: true, stdin: "piped", stdout: "piped", stderr: "piped" } as const;
  return (args, signal) => new Deno.Command(program, { ...options, args, signal }).spawn();
}

/** The output of a short command, or undefined if it fails. */
export async function ask(docker: Docker, args: string[], signal: AbortSignal): Promise<string | undefined> {
  const child = docker(args, signal);
  await child.stdin.close();
  const { success, stdout } = await child.output();
  return success ? new TextDecoder().decode(stdout).trim() : undefined;
}
