import { dirname, join } from "node:path";
import { messageOf, ToolError } from "../src/base/errors.ts";
import type { OpenBackend } from "./backends/driver.ts";
import { gitSettingsFile } from "./git/identity.ts";
import type { Folders } from "./layout.ts";
import { isWithin } from "./paths.ts";
import type { Program, SandboxPolicy } from "./sandbox.ts";
import { prepareTypescript } from "./typescript.ts";
import { venvOf } from "./venv.ts";

/** Writes a program into its command's folder, since it may be too long for a command line, and returns that line. */
export function prepareProgram(program: Program, folder: string, folders: Folders, opened: OpenBackend): string[] {
  if (program.language === "shell") {
    Deno.writeTextFileSync(join(folder, "command.sh"), program.code);
    return [opened.shell, join(folder, "command.sh")];
  }
  const code = join(folder, "code");
  const main = program.language === "python" ? "__main__.py" : "__main__.ts";
  for (const [name, content] of Object.entries({ ...program.files, [main]: asMain(program) })) {
    const path = join(code, name);
    try {
      if (name.startsWith("/") || !isWithin(dirname(path), code)) throw new Error("give a plain relative name");
      Deno.mkdirSync(dirname(path), { recursive: true });
      Deno.writeTextFileSync(path, content);
    } catch (error) {
      throw new ToolError(`Cannot make the temporary file ${JSON.stringify(name)}: ${messageOf(error)}`);
    }
  }
  if (program.language === "python") return ["python3", join(code, main)];
  return prepareTypescript(folder, folders.packages, opened.deno);
}

/** Our entry module imports the code, which should still find that it is main. Its lines keep their numbers. */
function asMain({ language, code }: Program): string {
  if (language !== "typescript" || !code.includes("import.meta.main")) return code;
  return `import.meta.main = true; ${code.replace(/^#!.*/, "")}`;
}

/** All the variables that a command starts with. */
export function environment(
  language: Program["language"],
  policy: SandboxPolicy,
  folders: Folders,
  opened: OpenBackend,
): Record<string, string> {
  const { hostEnv, settings } = policy;
  const venv = venvOf(policy);
  const python = join(folders.packages, "python");
  const passed = ["TZ", ...settings.passthrough_env].filter((name) => Object.hasOwn(hostEnv, name));
  const list = (...paths: (string | false | undefined)[]): string => paths.filter(Boolean).join(":");
  return {
    ...plainEnvironment(opened),
    HOME: folders.home,
    // Without it, bash starts by looking the user up.
    SHELL: opened.shell,
    PATH: list(
      venv && join(venv, "bin"),
      opened.env.PATH,
      join(python, "bin"),
      join(folders.packages, "node_modules/.bin"),
    ),
    PYTHONPATH: list(
      language === "python" && !policy.workspaceAt && policy.workspace,
      python,
      opened.env.PYTHONPATH,
    ),
    NODE_PATH: join(folders.packages, "node_modules"),
    // Output must not be lost to a time-out, and __pycache__ is not a result.
    PYTHONUNBUFFERED: "1",
    PYTHONDONTWRITEBYTECODE: "1",
    GIT_CONFIG_SYSTEM: gitSettingsFile(folders),
    // The workspace and the repository around it are separate mounts.
    GIT_DISCOVERY_ACROSS_FILESYSTEM: "1",
    ...(venv && { VIRTUAL_ENV: venv }),
    ...Object.fromEntries(passed.map((name) => [name, hostEnv[name]!])),
  };
}

/** What any program needs to run unattended. */
export function plainEnvironment(opened: OpenBackend): Record<string, string> {
  return {
    TMPDIR: opened.tmp,
    // LANG would do, but then every program starts by loading a dozen locale files.
    LC_CTYPE: "C.UTF-8",
    TERM: "dumb",
    NO_COLOR: "1",
    GIT_TERMINAL_PROMPT: "0",
    DENO_NO_UPDATE_CHECK: "1",
    ...opened.env,
  };
}
