/** An agent's sandbox: its three folders, its packages, and the program that starts it. */
import { dirname, join } from "node:path";
import pythonSdk from "../../sandbox/guest/sdk/agentstore_sdk.py" with { type: "text" };
import typescriptSdk from "../../sandbox/guest/sdk/agentstore_sdk.ts" with { type: "text" };
import { openSandbox } from "../../sandbox/open.ts";
import { smallText } from "../../sandbox/paths.ts";
import type { Rule } from "../../sandbox/rules.ts";
import type { Program, Restriction, Sandbox } from "../../sandbox/sandbox.ts";
import { ToolError } from "../base/errors.ts";
import { excerpt } from "../base/text.ts";
import { learnSecrets } from "../run/credentials.ts";
import type { Run } from "../run/run.ts";
import type { ToolContext } from "../tools/tool.ts";
import { followLinks } from "../workspace/paths.ts";
import type { AgentBackend } from "./backend.ts";
import { removeFolder } from "./code.ts";
import type { EntryPoint } from "./manifest.ts";
import type { ApprovedAgent } from "./store.ts";

export const PATHS = { workspace: "/home/agent/workspace", code: "/home/agent/agent", state: "/home/agent/state" };

const INSTALL_MS = 15 * 60_000;

/**
 * Opens the sandbox, and installs the agent's packages unless they are already there. The caller must hold the agent's
 * lock. The sandbox closes with `resources`, also if the install fails.
 */
export async function openAgentSandbox(
  agent: ApprovedAgent,
  { settings, hostEnv, runtime }: AgentBackend,
  context: ToolContext<Run>,
  resources: AsyncDisposableStack,
): Promise<Sandbox> {
  const scratch = join(agent.folder, "sandbox", settings.backend);
  const [receipt, expected] = [join(scratch, "installed.json"), JSON.stringify({ runtime, ...agent.dependencies })];
  const installed = smallText(receipt) === expected;
  for (const name of installed ? ["home", "tmp", "commands"] : [""]) removeFolder(join(scratch, name));

  const access = agent.manifest.permissions.filesystem.workspace;
  const state: Rule = { path: join(agent.folder, "state"), access: "write", shownAt: PATHS.state };
  Deno.mkdirSync(state.path, { recursive: true, mode: 0o700 });
  const folders = access === "none" ? { workspace: agent.code, workspaceAt: PATHS.code, mounts: [state] } : {
    workspace: context.workspace.root,
    workspaceAt: PATHS.workspace,
    mounts: [state, { path: agent.code, access: "read", shownAt: PATHS.code } as const],
  };
  const sandbox = await openSandbox({
    ...folders,
    write: access === "readwrite" && context.run.planned.grant.write,
    git: false,
    home: context.settings.home,
    scratch,
    inputs: join(scratch, "inputs"),
    hostEnv,
    settings,
  }, context.signal);
  resources.defer(() => sandbox.close());
  if (access !== "none") sandbox.restrict("credentials", await hiddenCredentials(agent, context));
  if (!installed) await install(agent, sandbox, context);
  Deno.writeTextFileSync(receipt, expected);
  return sandbox;
}

async function hiddenCredentials({ manifest }: ApprovedAgent, context: ToolContext<Run>): Promise<Restriction[]> {
  const real = (path: string): string => followLinks(context.workspace.root, path);
  const approved = manifest.permissions.filesystem.credentials.map(real);
  const reason = "It holds secrets. An agent must name it under permissions.filesystem.credentials in agent.yaml.";
  return [...new Set((await learnSecrets(context.run)).map(real))]
    .filter((path) => !approved.includes(path))
    .map((path) => ({ path, access: "hidden", reason }));
}

async function install(
  { id, dependencies }: ApprovedAgent,
  sandbox: Sandbox,
  { run, call, signal }: ToolContext<Run>,
): Promise<void> {
  if (dependencies.names.length === 0) return;
  await run.notice(`Installing the dependencies of ${id}. This happens once.`, call.node);
  let stderr = "";
  const { code, limit } = await sandbox.install({ ...dependencies, precompile: true }, {
    timeoutMs: INSTALL_MS,
    signal,
    onStdout: () => {},
    onStderr: (bytes) => stderr = (stderr + new TextDecoder().decode(bytes)).slice(-100_000),
  });
  if (code === 0 && !limit) return;
  const why = limit
    ? `The install passed its ${limit} limit.`
    : excerpt(run.service.redactor.text(stderr).trim(), 1500);
  const note = dependencies.manager === "pip" ? " Only packages that have a wheel can be installed." : "";
  throw new ToolError(`Cannot install the dependencies of ${id}.${note}\n${why}`);
}

export function programFor({ language, file, function: name }: EntryPoint): Program {
  const text = JSON.stringify;
  if (language === "typescript") {
    const code = `import { serve } from "agentstore_sdk";
const module = await import(${text(`file://${join(PATHS.code, file)}`)});
if (typeof module.${name} !== "function") throw new Error(${text(`${file} exports no function ${name}`)});
await serve(module.${name});
Deno.exit();`;
    return { language, code, files: { "agentstore_sdk.ts": typescriptSdk } };
  }
  const module = file.replace(/(\/__init__)?\.py$/, "").replaceAll("/", ".");
  // The entry point's folder comes last in the path, so its files can be imported by name but cannot hide a library.
  // The `__main__` test is needed because the workers of multiprocessing import this program again.
  const code = `import importlib, sys, agentstore_sdk
sys.path[1:] = [${text(PATHS.code)}, *sys.path[1:], ${text(dirname(join(PATHS.code, file)))}]
if __name__ == "__main__":
    agentstore_sdk.serve(importlib.import_module(${text(module)}).${name})`;
  return { language, code, files: { "agentstore_sdk.py": pythonSdk } };
}
