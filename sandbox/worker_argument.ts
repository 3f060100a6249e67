/** The first argument that makes agentcore's binary run a program, in place of a real `deno`. */
export const WORKER_ARGUMENT = "--sandbox-worker";
/** As the second argument, in place of a program's folder, this makes the binary the sandbox's runner. */
export const RUNNER_ARGUMENT = "runner";

/** It is read at the start, since after an upgrade Linux gives the name of the file that was moved away and deleted. */
export const OWN_PROGRAM = Deno.execPath();
