/** Runs the program of a stdio server: as the user's own, or inside the sandbox if its settings say what it needs. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { createEgress } from "../../../sandbox/egress/allowlist.ts";
import { openSandbox } from "../../../sandbox/open.ts";
import { isWithin, realPath } from "../../../sandbox/paths.ts";
import { runProcess } from "../../../sandbox/process.ts";
import type { Exit, Pipes } from "../../../sandbox/sandbox.ts";
import { isConfined } from "../../config/mcp_servers.ts";
import type { Settings } from "../../config/settings.ts";
import { shellWord } from "../../base/text.ts";
import { folderOf } from "./catalogue.ts";
import type { Server } from "./server.ts";

const INHERITED = ["HOME", "LANG", "LOGNAME", "PATH", "SHELL", "TMPDIR", "USER"];
const REMEDY = "add $1 to the server's network in config.yaml";

/** Returns when the program has exited, and all that it started has been ended. */
export async function runServer(server: Server, settings: Settings, pipes: Pipes): Promise<Exit> {
  for (const path of [server.cwd ?? [], server.read_paths ?? [], server.write_paths ?? []].flat()) {
    if (!existsSync(path)) throw new Error(`its settings name ${path}, which does not exist`);
  }
  if (isConfined(server)) return await runConfined(server, settings, pipes);
  // Never the workspace: a cloned repository could choose what `npx` or `python -m` runs there.
  const { command = "", args = [], cwd = settings.home } = server;
  const inherited = Object.entries(settings.env).filter(([name]) => INHERITED.includes(name));
  const env = { ...Object.fromEntries(inherited), ...server.env };
  const launch = { argv: [command, ...args], cwd, env };
  return await runProcess(launch, undefined, { ...pipes, timeoutMs: Infinity });
}

async function runConfined(server: Server, settings: Settings, pipes: Pipes): Promise<Exit> {
  const { command = "", args = [], env, read_paths = [], write_paths = [], network = [] } = server;
  const home = Deno.realPathSync(settings.home);
  const hidden = [server.cwd ?? [], read_paths, write_paths].flat().find((path) => isWithin(realPath(path)!, home));
  if (hidden) throw new Error(`its settings name ${hidden}, and the sandbox hides agentcore's own folder`);

  const folder = folderOf(server, settings);
  Deno.mkdirSync(join(folder, "empty"), { recursive: true, mode: 0o700 });
  const workspace = server.cwd ?? join(folder, "empty");
  await using cleanUp = new AsyncDisposableStack();
  const sandbox = await openSandbox({
    workspace,
    write: write_paths.some((path) => isWithin(workspace, path)),
    writePaths: write_paths,
    git: false,
    home,
    scratch: join(folder, "scratch"),
    inputs: join(folder, "empty"),
    hostEnv: settings.env,
    settings: { ...settings.sandbox, read_paths, passthrough_env: [] },
  }, pipes.signal);
  cleanUp.defer(() => sandbox.close());
  if (!sandbox.languages.includes("shell")) {
    throw new Error(`the ${sandbox.backend} sandbox cannot confine a program. Install bubblewrap or Docker`);
  }

  const onDenied = (message: string): void =>
    pipes.onStderr(new TextEncoder().encode(`sandbox: ${message.replace(/run with --allow-host (\S+)$/, REMEDY)}\n`));
  // The user wrote these hosts, so a private one is meant.
  const egress = createEgress({ hosts: [], privateHosts: network, onDenied });
  const code = `exec ${[command, ...args].map(shellWord).join(" ")}`;
  return await sandbox.exec({ language: "shell", code }, { ...pipes, timeoutMs: Infinity, egress, env });
}
