/** For `doctor`: whether the programs that tasks rely on really work inside the sandbox. */
import { join } from "node:path";
import { messageOf } from "../src/base/errors.ts";
import type { Backend } from "../src/config/settings.ts";
import type { Program, Sandbox, SandboxPolicy } from "./sandbox.ts";
import { openTemporarySandbox } from "./temporary.ts";

const TIMEOUT_MS = 30_000;
const NOT_FOUND = 127;

export interface ProgramCheck {
  name: string;
  /** A program that is not installed is "absent". */
  state: "works" | "absent" | "fails";
  /** Its version, or what went wrong and the remedy. */
  detail: string;
}

const TRIALS: Record<string, Program> = {
  git: { language: "shell", code: `cd "$TMPDIR" && git init -q trial && git -C trial status -s && git --version` },
  python: { language: "shell", code: `python3 -c 'import json, ssl, sys; print("Python", sys.version.split()[0])'` },
  // A short one would go through a pipe, and so need no temporary file.
  "here-document": { language: "shell", code: `tail -n 1 <<END\n${"x\n".repeat(40_000)}works\nEND\n` },
  typescript: {
    language: "typescript",
    code: `import { name } from "./name.ts"; console.log(name, Deno.version.deno);`,
    files: { "name.ts": `export const name: string = "Deno";` },
  },
};

/** The workspace is read-only, which is the harder case. Throws if the sandbox does not open. */
export async function checkPrograms(
  place: Pick<SandboxPolicy, "home" | "hostEnv" | "settings">,
): Promise<ProgramCheck[]> {
  const { signal } = new AbortController();
  await using sandbox = await openTemporarySandbox({ ...place, write: false }, join(place.home, "runs"), signal);
  const trials = Object.entries(TRIALS).filter(([, { language }]) => sandbox.languages.includes(language));
  return await Promise.all(trials.map(([name, program]) => attempt(sandbox, name, program, signal)));
}

async function attempt(sandbox: Sandbox, name: string, program: Program, signal: AbortSignal): Promise<ProgramCheck> {
  let [stdout, stderr] = ["", ""];
  const { code } = await sandbox.exec(program, {
    signal,
    timeoutMs: TIMEOUT_MS,
    onStdout: (bytes) => stdout += new TextDecoder().decode(bytes),
    onStderr: (bytes) => stderr += new TextDecoder().decode(bytes),
  }).catch((error) => (stderr = messageOf(error), { code: 1 }));
  if (code === 0) return { name, state: "works", detail: stdout.trim() };
  if (code === NOT_FOUND && /: (command )?not found/.test(stderr)) {
    return { name, state: "absent", detail: `not found. ${remedyFor(name, sandbox.backend)}` };
  }
  const reason = stderr.trim().split("\n").pop() || `exit status ${code}`;
  return {
    name,
    state: "fails",
    detail: `${reason}. ${await sandbox.explain(stderr) ?? remedyFor(name, sandbox.backend)}`,
  };
}

function remedyFor(name: string, backend: Backend): string {
  if (backend === "docker") return "Use an image in which it works (sandbox.image), or leave that setting out.";
  if (name === "typescript") return "Put Deno 2.9 or later on PATH, or install agentcore again.";
  if (name === "here-document") {
    return backend === "seatbelt" ? "Run `brew install bash`." : "Free some space in agentcore's folder.";
  }
  return backend === "seatbelt"
    ? `Run \`xcode-select --install\` and \`sudo xcodebuild -license accept\`, or \`brew install ${name}\`.`
    : "Install it. If it works outside the sandbox, add the folder that it is installed in to sandbox.read_paths.";
}
