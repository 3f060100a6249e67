/** An agent's sandbox: its three folders, its packages, and the program that starts it. */
import { dirname, join } from "node:path";
import pythonSdk from "../../sandbox/guest/sdk/agentstore_sdk.py" with { type: "text" };
import typescriptSdk from "../../sandbox/guest/sdk/agentstore_sdk.ts" with { type: "text" };
import { openSandbox } from "../../sandbox/open.ts";
import { smallText } from "../../sandbox/paths.ts";
import type { Rule } from "../../sandbox/rules.ts";
import type { Program, Sandbox } from "../../sandbox/sandbox.ts";
import { ToolError } from "../protocol/errors.ts";
import { excerpt } from "../protocol/text.ts";
import type { AgentHost } from "../tools/agent_host.ts";
import type { ToolContext } from "../tools/tool.ts";
import type { AgentBackend } from "./backend.ts";
import { removeFolder } from "./code.ts";
import type { Entry } from "./manifest.ts";
import type { Agent } from "./store.ts";

export const PATHS = { workspace: "/home/agent/workspace", code: "/home/agent/agent", state: "/home/agent/state" };

const INSTALL_MS = 15 * 60_000;

/** The caller holds the agent's lock. Packages are installed if they are not there from an earlier time. */
export async function confineAgent(
  agent: Agent,
  { settings, hostEnv, runtime }: AgentBackend,
  host: AgentHost,
  context: ToolContext,
): Promise<Sandbox> {
  const scratch = join(agent.folder, "sandbox", settings.backend);
  const [receipt, wanted] = [join(scratch, "installed.json"), JSON.stringify({ runtime, ...agent.dependencies })];
  const installed = smallText(receipt) === wanted;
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
    write: access === "readwrite" && host.write,
    git: false,
    home: context.settings.home,
    scratch,
    inputs: join(scratch, "inputs"),
    hostEnv,
    settings,
  }, context.signal);
  try {
    if (!installed) await install(agent, sandbox, host, context.signal);
    Deno.writeTextFileSync(receipt, wanted);
    return sandbox;
  } catch (error) {
    await sandbox.close();
    throw error;
  }
}

async function install(
  { id, dependencies }: Agent,
  sandbox: Sandbox,
  host: AgentHost,
  signal: AbortSignal,
): Promise<void> {
  if (dependencies.names.length === 0) return;
  await host.notice(`Installing the dependencies of ${id}. This happens once.`);
  let said = "";
  const { code, limit } = await sandbox.install({ ...dependencies, precompile: true }, {
    timeoutMs: INSTALL_MS,
    signal,
    onStdout: () => {},
    onStderr: (bytes) => said = (said + new TextDecoder().decode(bytes)).slice(-100_000),
  });
  if (code === 0 && !limit) return;
  const why = limit ? `The install passed its ${limit} limit.` : excerpt(host.redactor.text(said).trim(), 1500);
  const note = dependencies.manager === "pip" ? " Only packages that have a wheel can be installed." : "";
  throw new ToolError(`Cannot install the dependencies of ${id}.${note}\n${why}`);
}

export function programFor({ language, file, function: name }: Entry): Program {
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
  // The files beside the entry point can be imported by their bare names too, but hide no library.
  // The workers of multiprocessing import this program again.
  const code = `import importlib, sys, agentstore_sdk
sys.path[1:] = [${text(PATHS.code)}, *sys.path[1:], ${text(dirname(join(PATHS.code, file)))}]
if __name__ == "__main__":
    agentstore_sdk.serve(importlib.import_module(${text(module)}).${name})`;
  return { language, code, files: { "agentstore_sdk.py": pythonSdk } };
}
