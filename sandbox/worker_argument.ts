/** The first argument that makes agentcore's binary run a program, in place of a real `deno`. */
export const WORKER_ARGUMENT = "--sandbox-worker";
